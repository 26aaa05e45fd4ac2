#include "controller/simulation/missing_data.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

// With the words of a kubelet's messages.
struct DataKind {
  std::string_view resource;
  std::string_view kind;
  std::string_view lacks_item;
};

constexpr DataKind kSecret{kSecrets, "Secret", "references non-existent secret key: "};
constexpr DataKind kConfigMap{"configmaps", "ConfigMap",
                              "configmap references non-existent config key: "};

bool HasEntry(const Object& object, std::string_view entry, bool counts_binary) {
  if (object.Is(kSecrets))
    return Lookup(Parse<corev1::Secret>(object.bytes).data(), entry) != nullptr;
  const auto map = Parse<corev1::ConfigMap>(object.bytes);
  return Lookup(map.data(), entry) != nullptr ||
         (counts_binary && Lookup(map.binary_data(), entry) != nullptr);
}

class Search {
 public:
  Search(const State& state, std::string_view namespace_name)
      : state_(state), namespace_name_(namespace_name) {}

  void CheckVolume(const corev1::Volume& volume) {
    const corev1::VolumeSource& source = volume.source();
    if (source.has_secret()) Mount(volume, kSecret, source.secret().secret_name(), source.secret());
    if (source.has_config_map())
      Mount(volume, kConfigMap, source.config_map().reference().name(), source.config_map());
    for (const corev1::VolumeProjection& part : source.projected().sources()) {
      if (part.has_secret())
        Mount(volume, kSecret, part.secret().reference().name(), part.secret());
      // Every pod mounts the authority, and must start even if its publisher is switched off.
      if (part.has_config_map() && part.config_map().reference().name() != "kube-root-ca.crt")
        Mount(volume, kConfigMap, part.config_map().reference().name(), part.config_map());
    }
  }

  void CheckEnvironment(const corev1::Container& container) {
    for (const corev1::EnvFromSource& source : container.env_from()) {
      if (source.has_config_map_ref()) TakeAll(kConfigMap, source.config_map_ref());
      if (source.has_secret_ref()) TakeAll(kSecret, source.secret_ref());
    }
    for (const corev1::EnvVar& variable : container.env()) {
      const corev1::EnvVarSource& source = variable.value_from();
      if (source.has_config_map_key_ref()) TakeOne(kConfigMap, source.config_map_key_ref());
      if (source.has_secret_key_ref()) TakeOne(kSecret, source.secret_key_ref());
    }
  }

  const std::optional<MissingData>& found() const { return found_; }

 private:
  template <typename Source>
  void Mount(const corev1::Volume& volume, const DataKind& kind, std::string_view name,
             const Source& source) {
    const Object* object = source.optional() ? nullptr : Need(kind, name, volume.name());
    for (const corev1::KeyToPath& item : source.items()) {
      if (object != nullptr && !found_ && !HasEntry(*object, item.key(), true))
        found_ = {object->key, Concat(kind.lacks_item, item.key()), volume.name()};
    }
  }

  template <typename Source>
  const Object* TakeAll(const DataKind& kind, const Source& source) {
    return source.optional() ? nullptr : Need(kind, source.reference().name(), "");
  }

  template <typename Source>
  void TakeOne(const DataKind& kind, const Source& source) {
    const Object* object = TakeAll(kind, source);
    if (object == nullptr || HasEntry(*object, source.key(), false)) return;
    found_ = {object->key, Concat("couldn't find key ", source.key(), " in ", kind.kind, " ",
                                  namespace_name_, "/", object->name())};
  }

  // Returns nullptr if this or anything before it is missing.
  const Object* Need(const DataKind& kind, std::string_view name, std::string_view volume) {
    if (found_) return nullptr;
    const std::string key = Key{kind.resource, namespace_name_, name}.ToString();
    const Object* object = state_.Find(key).get();
    if (object == nullptr)
      found_ = {key, Concat(Lower(kind.kind), " \"", name, "\" not found"), std::string(volume)};
    return object;
  }

  const State& state_;
  std::string_view namespace_name_;
  std::optional<MissingData> found_;
};

}  // namespace

std::optional<MissingData> FindMissingData(const corev1::Pod& pod, const State& state) {
  Search search(state, pod.metadata().namespace_());
  ViewSet mounted;
  ForEachContainer(pod.spec(), [&](const corev1::Container& container) {
    for (const corev1::VolumeMount& mount : container.volume_mounts()) mounted.insert(mount.name());
  });
  for (const corev1::Volume& volume : pod.spec().volumes()) {
    if (mounted.contains(volume.name())) search.CheckVolume(volume);
  }
  ForEachContainer(pod.spec(),
                   [&](const corev1::Container& container) { search.CheckEnvironment(container); });
  return search.found();
}

}  // namespace muster
