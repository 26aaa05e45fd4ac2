// ConfigMaps and Secrets.
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/log/redaction.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using corev1::ConfigMap;
using corev1::Secret;

constexpr size_t kMaxDataBytes = 1 << 20;
constexpr std::string_view kFrozen = "field is immutable when `immutable` is set";

// Returns the size of the values. `frozen` is what the data must still be, or nullptr.
template <typename Entry>
size_t ValidateData(const Repeated<Entry>& data, const Repeated<Entry>* frozen, const Path& at) {
  size_t bytes = 0;
  for (const Entry& entry : data) {
    at.Key(entry.key()).Matches(CheckDataKey, entry.key());
    bytes += entry.value().size();
  }
  const auto same = [](const Entry& a, const Entry& b) {
    return a.key() == b.key() && a.value() == b.value();
  };
  if (frozen != nullptr && !std::ranges::equal(data, *frozen, same)) at.Forbidden(kFrozen);
  return bytes;
}

template <typename T>
bool IsFrozen(const T& object, const T* old, const Path& at) {
  if (old == nullptr || !old->immutable()) return false;
  if (!object.immutable()) at["immutable"].Forbidden(kFrozen);
  return true;
}

class ForConfigMaps final : public KindRules<ConfigMap> {
  void Validate(const ConfigMap& map, const ConfigMap* old, const Context& /*context*/,
                const Path& at) const override {
    const bool is_frozen = IsFrozen(map, old, at);
    const size_t bytes = ValidateData(map.data(), is_frozen ? &old->data() : nullptr, at["data"]) +
                         ValidateData(map.binary_data(), is_frozen ? &old->binary_data() : nullptr,
                                      at["binaryData"]);
    if (bytes > kMaxDataBytes) at.Key("").TooLong(kMaxDataBytes);
    for (const auto& entry : map.binary_data()) {
      if (Lookup(map.data(), entry.key()) != nullptr)
        at["data"].Key(entry.key()).Invalid(entry.key(), "duplicate of key present in binaryData");
    }
  }
};

void ValidateTypedData(const Secret& secret, const Path& at) {
  const auto require = [&](std::string_view key) {
    const std::string* value = Lookup(secret.data(), key);
    if (value == nullptr) at["data"].Key(key).Required();
    return value;
  };
  const auto require_json = [&](std::string_view key) {
    const std::string* value = require(key);
    if (value != nullptr && !ParseJson(*value).ok()) at["data"].Key(key).Invalid("must be JSON");
  };
  std::string_view type = secret.type();
  if (!ConsumePrefix(type, "kubernetes.io/")) return;
  if (type == "tls") {
    require("tls.crt");
    require("tls.key");
  } else if (type == "basic-auth" && Lookup(secret.data(), "username") == nullptr &&
             require("password") == nullptr) {
    require("username");
  } else if (type == "ssh-auth") {
    require("ssh-privatekey");
  } else if (type == "dockercfg" || type == "dockerconfigjson") {
    require_json(Concat(".", type));
  } else if (type == "service-account-token") {
    constexpr std::string_view kAccount = "kubernetes.io/service-account.name";
    at["metadata.annotations"].Key(kAccount).Present(
        LabelOf(secret.metadata().annotations(), kAccount));
  }
}

bool IsMarked(const Secret& secret) {
  return Lookup(secret.metadata().annotations(), kRedactedAnnotation) != nullptr;
}

class ForSecrets final : public KindRules<Secret> {
  void Default(Secret& secret) const override {
    Fill(secret.mutable_type(), "Opaque");
    SetAll(secret.mutable_data(), secret.string_data());
    secret.clear_string_data();
    const auto lacks_value = [](const auto& entry) { return entry.value().empty(); };
    if (IsMarked(secret) && !secret.data().empty() &&
        std::ranges::none_of(secret.data(), lacks_value))
      EraseKey(secret.mutable_metadata()->mutable_annotations(), kRedactedAnnotation);
  }

  void Validate(const Secret& secret, const Secret* old, const Context& /*context*/,
                const Path& at) const override {
    if (ValidateData(secret.data(), IsFrozen(secret, old, at) ? &old->data() : nullptr,
                     at["data"]) > kMaxDataBytes)
      at["data"].TooLong(kMaxDataBytes);
    if (old != nullptr) at["type"].Immutable(secret.type() == old->type());
    if (IsMarked(secret) && (old == nullptr || !IsMarked(*old))) {
      at["metadata.annotations"]
          .Key(kRedactedAnnotation)
          .Forbidden("this is a Secret of the past, without its values; fill them in");
    }
    ValidateTypedData(secret, at);
  }
};

}  // namespace

const Rules& ConfigMapRules() { return Shared<ForConfigMaps>(); }
const Rules& SecretRules() { return Shared<ForSecrets>(); }

}  // namespace muster
