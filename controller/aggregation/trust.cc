#include "controller/aggregation/trust.h"

#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/extend/api_services.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/value/entries.h"

namespace muster {
namespace {

constexpr const char* kHome = "kube-system";
constexpr const char* kName = "extension-apiserver-authentication";

class Trust final : public Reconciler {
 public:
  Trust(std::string_view name, std::string authority_pem)
      : Reconciler(name), authority_(std::move(authority_pem)) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (event.object->key == home_key_ || event.object->key == key_) Wake(home_key_);
  }

  Plan Reconcile(const Object& /*home*/, const State& state, Moment /*now*/) override {
    const ObjectPtr& stored = state.Find(key_);
    const auto before = Parse<corev1::ConfigMap>(stored != nullptr ? stored->Versioned() : "");
    corev1::ConfigMap map = before;
    map.mutable_metadata()->set_namespace_(kHome);
    map.mutable_metadata()->set_name(kName);
    Labels* data = map.mutable_data();
    Slot(data, "client-ca-file") = authority_;
    Slot(data, "requestheader-client-ca-file") = authority_;
    Slot(data, "requestheader-allowed-names") = Concat("[\"", kAggregatorName, "\"]");
    Slot(data, "requestheader-username-headers") = R"(["X-Remote-User"])";
    Slot(data, "requestheader-uid-headers") = R"(["X-Remote-Uid"])";
    Slot(data, "requestheader-group-headers") = R"(["X-Remote-Group"])";
    Slot(data, "requestheader-extra-headers-prefix") = R"(["X-Remote-Extra-"])";
    if (Equivalent(before, map)) return {};
    return {.writes = {stored != nullptr ? UpdateRequest(map) : CreateRequest(map)}};
  }

  const std::string authority_;
  const std::string home_key_ = Key{kNamespaces, "", kHome}.ToString();
  const std::string key_ = KeyOf<corev1::ConfigMap>(kHome, kName).ToString();
};

}  // namespace

std::unique_ptr<Controller> MakeAggregationTrust(std::string_view name, std::string authority_pem) {
  return std::make_unique<Trust>(name, std::move(authority_pem));
}

}  // namespace muster
