// The steps of Prepare that go through webhooks and policies.
#include "store/custom/custom_resource.h"
#include "store/extend/conversion.h"
#include "store/extend/policies.h"
#include "store/extend/webhooks.h"
#include "store/write/preparation.h"

namespace muster {
namespace {

constexpr std::string_view kRegistrationGroup = "admissionregistration.k8s.io";

bool HasAny(const State& state, std::string_view prefix) {
  bool has_any = false;
  state.Scan(prefix, {}, [&](const ObjectPtr&) { return !(has_any = true); });
  return has_any;
}

}  // namespace

bool HasAdmissionExtensions(const State& state) {
  // The keys of the last two start alike, so one look mostly rules out both.
  return HasAny(state, kMutatingWebhooks) ||
         (HasAny(state, "validating") &&
          (HasAny(state, kValidatingWebhooks) || HasAny(state, kPolicyBindings)));
}

// No webhook sees the objects that set up webhooks and policies, and no policy those of policies,
// so an administrator can always remove any of them.
bool Preparation::IsExtended() {
  if (!is_extended_) {
    const bool is_of_policies = resource_.group == kRegistrationGroup &&
                                resource_.plural.starts_with("validatingadmissionpolic");
    is_extended_ = context_.options().applies_extensions && !resource_.is_internal &&
                   !is_of_policies && HasAdmissionExtensions(context_.state());
  }
  return *is_extended_;
}

bool Preparation::MeetsWebhooks() { return IsExtended() && resource_.group != kRegistrationGroup; }

absl::StatusOr<std::optional<std::string>> Preparation::Mutate(std::string_view operation,
                                                               const std::string& object,
                                                               std::string old) {
  const ExtensionSession extensions = session();
  AdmissionAttempt attempt(extensions, operation, object, std::move(old));
  RETURN_IF_ERROR(AskMutatingWebhooks(attempt));
  if (attempt.object() == object) return std::nullopt;
  RETURN_IF_ERROR(CheckAddress(attempt.object()));
  return attempt.object();
}

absl::Status Preparation::Review(std::string_view operation, std::string object, std::string old) {
  const ExtensionSession extensions = session();
  AdmissionAttempt attempt(extensions, operation, std::move(object), std::move(old));
  RETURN_IF_ERROR(ApplyPolicies(attempt));
  return MeetsWebhooks() ? AskValidatingWebhooks(attempt) : absl::OkStatus();
}

absl::StatusOr<std::string> Preparation::Extend(std::string_view operation, std::string object,
                                                const std::string& old) {
  if (MeetsWebhooks()) {
    ASSIGN_OR_RETURN(std::optional<std::string> mutated, Mutate(operation, object, old));
    if (mutated) object = *std::move(mutated);
  }
  RETURN_IF_ERROR(Review(operation, object, old));
  return object;
}

absl::StatusOr<ObjectPtr> Preparation::Shown(const ObjectPtr& stored) {
  if (stored == nullptr || !rules_.traits().from_stored) return stored;
  ASSIGN_OR_RETURN(std::string bytes, LacksView(resource_, *stored)
                                          ? ConvertStored(session(), *stored)
                                          : rules_.traits().from_stored(stored->bytes));
  return std::make_shared<Object>(stored->key, std::move(bytes), stored->revision);
}

absl::StatusOr<std::string> Preparation::Stored(std::string bytes) {
  if (resource_.custom != nullptr && stored_ != nullptr && !LacksViews()) {
    if (std::optional<std::string> kept = KeepingViews(*stored_, shown_->bytes, bytes))
      return *std::move(kept);
  }
  if (resource_.custom != nullptr && resource_.custom->conversion != nullptr)
    return WithViews(session(), bytes, LacksViews() && request_.actor.is_controller);
  return rules_.traits().to_stored ? rules_.traits().to_stored(bytes) : std::move(bytes);
}

bool Preparation::LacksViews() const {
  return stored_ != nullptr && LacksSomeView(resource_, *stored_);
}

}  // namespace muster
