// The steps of Prepare that keep `managedFields`.
#include "store/base/text.h"
#include "store/custom/custom_resource.h"
#include "store/extend/conversion.h"
#include "store/rules/metadata.h"
#include "store/write/preparation.h"

namespace muster {

// A writer may send entries of its own. One empty entry clears them all.
void Preparation::ChooseManagedFields(ManagedFields& sent, const ManagedFields& old,
                                      bool may_replace) {
  const auto is_valid = [](const metav1::ManagedFieldsEntry& entry) {
    return IsOneOf(entry.operation(), {"Apply", "Update"}) && entry.fields_type() == "FieldsV1" &&
           !entry.api_version().empty();
  };
  if (may_replace && sent.size() == 1 && sent[0].ByteSizeLong() == 0) {
    sent.Clear();
  } else if (!may_replace || sent.empty() || !std::ranges::all_of(sent, is_valid)) {
    sent = old;
  }
}

// This comes before admission, since what the server adds belongs to nobody.
absl::Status Preparation::TrackOwnership(std::string_view before, Message& object) {
  ManagedFields& entries = *MetadataOf(object).mutable_managed_fields();
  const Type& type = *resource_.type;
  const bool is_untracked = !before.empty() && entries.empty();
  if (resource_.is_internal || (is_untracked && !claim_)) return absl::OkStatus();
  if (claim_ && before.empty()) {
    RecordCreation(manager(), *claim_, entries);
    return absl::OkStatus();
  }
  const std::string after = object.SerializeAsString();
  ASSIGN_OR_RETURN(ManagedFields others, TrackOtherVersions(before, after, entries));
  if (claim_) {
    if (is_untracked)
      RecordCreation({"before-first-apply", resource_.api_version, "", context_.now()}, type,
                     WithoutStatus(before), entries);
    RETURN_IF_ERROR(RecordApply(manager(), *claim_, CompareObjects(type, before, after), entries));
  } else {
    before.empty() ? RecordCreation(manager(), type, WithoutStatus(after), entries)
                   : RecordUpdate(manager(), CompareObjects(type, before, after), entries);
  }
  if (!others.empty()) JoinEntries(others, entries);
  return absl::OkStatus();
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

Manager Preparation::manager() const {
  return {request_.manager.empty() ? request_.actor.name : request_.manager, resource_.api_version,
          context_.subresource(), context_.now()};
}

}  // namespace muster
