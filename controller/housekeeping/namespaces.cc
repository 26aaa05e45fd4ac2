#include "controller/housekeeping/housekeeping.h"
#include "controller/runtime/owning.h"
#include "store/codec/protobuf.h"
#include "store/custom/custom_resource.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using corev1::Namespace;

bool IsNamespace(const Object& object) { return object.Is(ResourceOf<Namespace>().storage_name); }

std::string NamespaceKeyOf(const Object& object) {
  return KeyOf<Namespace>("", Key::Parse(object.key).namespace_name).ToString();
}

// Keeps one object of a fixed name in every live namespace.
template <typename T>
class Furnisher final : public Reconciler {
 public:
  // `complete` gives the object what it must have, and returns whether it lacked any of it.
  Furnisher(std::string_view name, std::string object_name, std::function<bool(T&)> complete)
      : Reconciler(name), object_name_(std::move(object_name)), complete_(std::move(complete)) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (IsNamespace(object)) Wake(object.key);
    if (object.Is(ResourceOf<T>().storage_name) && object.name() == object_name_)
      Wake(NamespaceKeyOf(object));
  }

  Plan Reconcile(const Object& space, const State& state, Moment /*now*/) override {
    if (space.metadata().is_terminating()) return {};
    const ObjectPtr& stored = state.Find(KeyOf<T>(space.name(), object_name_).ToString());
    T object = stored != nullptr ? Parse<T>(stored->Versioned()) : T();
    object.mutable_metadata()->set_namespace_(std::string(space.name()));
    object.mutable_metadata()->set_name(object_name_);
    if (!complete_(object) && stored != nullptr) return {};
    return {.writes = {stored != nullptr ? UpdateRequest(object) : CreateRequest(object)}};
  }

  std::string object_name_;
  std::function<bool(T&)> complete_;
};

class NamespaceEmptier final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (IsNamespace(object) && object.metadata().is_terminating()) {
      event.after() != nullptr ? void(terminating_.emplace(object.name()))
                               : void(terminating_.erase(object.name()));
      Wake(object.key);
    } else if (!terminating_.empty() &&
               terminating_.contains(Key::Parse(object.key).namespace_name)) {
      Wake(NamespaceKeyOf(object));
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    if (!object.metadata().is_terminating()) return {};
    Plan plan;
    size_t left = 0;
    for (const Resource& resource : Catalog()) {
      if (resource.is_namespaced && !resource.traits().from_stored)
        left += DeleteAll(state, resource.Prefix(object.name()), plan);
    }
    for (const ObjectPtr& definition : state.List(Concat(kDefinitions, "/"))) {
      left += DeleteAll(state, Key{definition->name(), object.name(), ""}.ToString(), plan);
    }
    auto space = Parse<Namespace>(object.Versioned());
    if (left == 0) {
      EraseIf(space.mutable_spec()->mutable_finalizers(),
              [](const std::string& each) { return each == "kubernetes"; });
      plan.writes.push_back(UpdateRequest(space, "finalize"));
    }
    return plan;
  }

  StringSet terminating_;
};

}  // namespace

std::unique_ptr<Controller> MakeServiceAccountController(std::string_view name) {
  return std::make_unique<Furnisher<corev1::ServiceAccount>>(
      name, "default", [](corev1::ServiceAccount&) { return false; });
}

std::unique_ptr<Controller> MakeRootCaPublisher(std::string_view name,
                                                std::string certificate_pem) {
  return std::make_unique<Furnisher<corev1::ConfigMap>>(
      name, "kube-root-ca.crt", [pem = std::move(certificate_pem)](corev1::ConfigMap& map) {
        if (map.data_size() == 1 && LabelOf(map.data(), "ca.crt") == pem) return false;
        map.clear_data();
        Slot(map.mutable_data(), "ca.crt") = pem;
        return true;
      });
}

std::unique_ptr<Controller> MakeNamespaceController(std::string_view name) {
  return std::make_unique<NamespaceEmptier>(name);
}

}  // namespace muster
