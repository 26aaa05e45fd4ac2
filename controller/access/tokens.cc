#include "controller/access/access.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using corev1::Secret;

constexpr std::string_view kAccountUid = "kubernetes.io/service-account.uid";

bool IsTokenSecret(const Object& object) {
  return object.Is(kSecrets) &&
         BytesAt(object.bytes, {Secret::kTypeFieldNumber}) == "kubernetes.io/service-account-token";
}

class TokenController final : public Reconciler {
 public:
  TokenController(std::string_view name, std::string certificate_pem, SignToken sign)
      : Reconciler(name), certificate_pem_(std::move(certificate_pem)), sign_(std::move(sign)) {}

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (IsTokenSecret(object)) Wake(object.key);
    if (event.after() != nullptr || !object.Is(ResourceOf<corev1::ServiceAccount>().storage_name))
      return;
    for (const ObjectPtr& secret :
         state.List(ResourceOf<Secret>().Prefix(Key::Parse(object.key).namespace_name))) {
      if (IsTokenSecret(*secret)) Wake(secret->key);
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    if (!IsTokenSecret(object) || object.metadata().is_terminating()) return {};
    auto secret = Parse<Secret>(object.Versioned());
    const Secret before = secret;
    const std::string& namespace_name = before.metadata().namespace_();
    const Labels& annotations = before.metadata().annotations();
    const ObjectPtr& account =
        state.Find(KeyOf<corev1::ServiceAccount>(
                       namespace_name, LabelOf(annotations, "kubernetes.io/service-account.name"))
                       .ToString());
    if (account == nullptr ||
        !IsOneOf(LabelOf(annotations, kAccountUid), {"", account->metadata().uid()}))
      return {.writes = {DeleteRequest(object)}};

    Slot(secret.mutable_metadata()->mutable_annotations(), kAccountUid) = account->metadata().uid();
    Slot(secret.mutable_data(), "ca.crt") = certificate_pem_;
    Slot(secret.mutable_data(), "namespace") = namespace_name;
    if (std::string& token = Slot(secret.mutable_data(), "token"); token.empty())
      token = sign_(*account, object);
    if (Equivalent(secret, before)) return {};
    return {.writes = {UpdateRequest(secret)}};
  }

  std::string certificate_pem_;
  SignToken sign_;
};

}  // namespace

std::unique_ptr<Controller> MakeTokenController(std::string_view name, std::string certificate_pem,
                                                SignToken sign) {
  return std::make_unique<TokenController>(name, std::move(certificate_pem), std::move(sign));
}

}  // namespace muster
