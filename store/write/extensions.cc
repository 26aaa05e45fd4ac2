// The steps of Prepare that go through webhooks and policies.
#include "store/custom/custom_resource.h"
#include "store/extend/conversion.h"
#include "store/extend/policies.h"
#include "store/extend/webhooks.h"
#include "store/write/preparation.h"

namespace muster {
namespace {

// The keys of policies, their bindings and validating webhooks all start with it.
constexpr std::string_view kValidating = "validating";

bool HasAny(const State& state, std::string_view prefix) {
  bool has_any = false;
  state.Scan(prefix, {}, [&](const ObjectPtr&) { return !(has_any = true); });
  return has_any;
}

}  // namespace

bool HasAdmissionExtensions(const State& state) {
  return HasAny(state, kMutatingWebhooks) || HasAny(state, kValidating);
}

// No webhook sees the objects that set up webhooks and policies, and no policy those of policies,
// so an administrator can always remove any of them.
bool Preparation::IsExtended() {
  if (!is_extended_) {
    is_extended_ = context_.options().applies_extensions && !resource_.is_internal &&
                   !resource_.plural.starts_with("validatingadmissionpolic") &&
                   HasAdmissionExtensions(context_.state());
  }
  return *is_extended_;
}

bool Preparation::MeetsWebhooks() {
  return IsExtended() && resource_.group != "admissionregistration.k8s.io";
}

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

// A field may have another name in each version, so each entry is judged in its own.
absl::StatusOr<ManagedFields> Preparation::TrackOtherVersions(std::string_view before,
                                                              std::string_view after,
                                                              ManagedFields& entries) {
  ManagedFields others;
  if (before.empty() || resource_.custom == nullptr || resource_.custom->conversion == nullptr)
    return others;
  const bool is_about_metadata =
      WithField(before, MetadataView::kField, "") == WithField(after, MetadataView::kField, "");
  for (const std::string& version : resource_.custom->served_versions) {
    const ResourcePtr other = FindResource(context_.state(), version, resource_.plural);
    const auto is_its = [&](const metav1::ManagedFieldsEntry& entry) {
      return entry.api_version() == version;
    };
    if (other == nullptr || version == resource_.api_version ||
        std::ranges::none_of(entries, is_its))
      continue;
    ManagedFields its = entries;
    EraseIf(&its, std::not_fn(is_its));
    EraseIf(&entries, is_its);
    std::array<std::string, 2> sides = {std::string(before), std::string(after)};
    for (std::string& side : sides) {
      if (is_about_metadata) break;
      ASSIGN_OR_RETURN(side, ConvertObject(session(), resource_, *other, side));
    }
    RETURN_IF_ERROR(RecordInOtherVersion(manager(), claim_ ? &*claim_ : nullptr,
                                         CompareObjects(*other->type, sides[0], sides[1]), its));
    others.MergeFrom(its);
  }
  return others;
}

bool Preparation::LacksViews() const {
  return stored_ != nullptr && LacksSomeView(resource_, *stored_);
}

}  // namespace muster
