#include "store/patch/managers.h"

#include <tuple>

#include "store/base/memo.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/to_json.h"
#include "store/codec/wire.h"
#include "store/patch/apply.h"
#include "store/patch/outline.h"
#include "store/state/object.h"
#include "store/value/api_error.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using Entry = metav1::ManagedFieldsEntry;
using metav1::ObjectMeta;

constexpr std::string_view kUpdate = "Update";
constexpr std::string_view kApply = "Apply";
constexpr int kMaxUpdaters = 10;

FieldSet FieldsOf(const Entry& entry) {
  FieldSet fields = ParseJson(entry.fields_v1().raw()).value_or(Json());
  return fields.members().empty() ? Json() : std::move(fields);
}

// An entry left without fields is removed by Tidy.
void SetFields(Entry& entry, const FieldSet& fields) {
  fields.is_null() ? entry.clear_fields_v1() : entry.mutable_fields_v1()->set_raw(ToText(fields));
}

bool BelongsTo(const Entry& entry, const Manager& manager, std::string_view operation) {
  return entry.manager() == manager.name && entry.operation() == operation &&
         entry.subresource() == manager.subresource;
}

Entry& EntryOf(const Manager& manager, std::string_view operation, ManagedFields& entries) {
  for (Entry& entry : entries) {
    if (BelongsTo(entry, manager, operation)) return entry;
  }
  Entry& entry = *entries.Add();
  entry.set_manager(std::string(manager.name));
  entry.set_operation(std::string(operation));
  entry.set_api_version(std::string(manager.api_version));
  entry.set_subresource(std::string(manager.subresource));
  entry.set_fields_type("FieldsV1");
  return entry;
}

void Release(const FieldChanges& changes, ManagedFields& entries) {
  constexpr size_t kMostSearches = 8;  // With more, a parse is cheaper.
  if (std::ranges::none_of(entries, &Entry::has_fields_v1)) return;
  const FieldSet touched = Union(changes.written, changes.removed);
  for (Entry& entry : entries) {
    // Most entries are of another part of the object, which shows without a parse.
    const auto may_own = [&](const Json::Member& top) {
      return Has(entry.fields_v1().raw(), ToText(top.key));
    };
    if (touched.members().size() > kMostSearches || std::ranges::any_of(touched.members(), may_own))
      SetFields(entry, Difference(FieldsOf(entry), touched));
  }
}

void Sort(ManagedFields& entries) {
  const auto rank = [](const Entry* entry) {
    return std::tuple<std::string_view, int64_t, std::string_view, std::string_view>(
        entry->operation(), entry->time().seconds(), entry->manager(), entry->subresource());
  };
  std::ranges::sort(entries.pointer_begin(), entries.pointer_end(), {}, rank);
}

// Removes empty entries and folds the oldest updaters into one, so that the list stays short.
void Tidy(ManagedFields& entries) {
  EraseIf(&entries, [](const Entry& entry) { return !entry.has_fields_v1(); });
  Sort(entries);
  const auto first = static_cast<int>(std::ranges::count(entries, kApply, &Entry::operation));
  const int excess = entries.size() - first - kMaxUpdaters;
  if (excess <= 0) return;
  Entry& ancient = entries[first + excess];
  std::vector<FieldSet> oldest(excess + 1);
  for (int i = 0; i <= excess; ++i) oldest[i] = FieldsOf(entries[first + i]);
  SetFields(ancient, Union(oldest));
  ancient.set_manager("ancient-changes");
  ancient.clear_subresource();
  entries.DeleteSubrange(first, excess);
}

// Returns `object` without the metadata that the server keeps.
std::string OwnablePart(std::string_view object) {
  std::string metadata;
  for (const WireField& field : WireFields(MetadataView(object).bytes())) {
    const bool is_ownable = field.number == ObjectMeta::kGenerateNameFieldNumber ||
                            (field.number >= ObjectMeta::kLabelsFieldNumber &&
                             field.number <= ObjectMeta::kFinalizersFieldNumber);
    if (is_ownable) metadata += field.whole;
  }
  return WithField(object, MetadataView::kField, metadata);
}

// The fields that nobody can own.
const FieldSet& Identity() {
  static const FieldSet kIdentity =
      ParseJson(R"({"f:apiVersion":{}, "f:kind":{}, "f:metadata":{".":{},
      "f:creationTimestamp":{}, "f:generation":{}, "f:managedFields":{}, "f:name":{}, "f:namespace":{},
      "f:resourceVersion":{}, "f:selfLink":{}, "f:uid":{}}})")
          .value();
  return kIdentity;
}

// Step by step, so that the spec's fields are not copied.
FieldSet WithoutIdentity(FieldSet fields) {
  for (const auto& [step, identity] : Identity().members()) {
    if (FieldSet rest = Difference(fields.Take(step), identity); !rest.is_null())
      fields.Slot(step) = std::move(rest);
  }
  return fields.members().empty() ? FieldSet() : std::move(fields);
}

absl::Status CheckConflicts(const Manager& manager, const FieldSet& written,
                            const ManagedFields& entries) {
  std::vector<Cause> causes;
  std::vector<std::string> lines;
  for (const Entry& entry : entries) {
    if (BelongsTo(entry, manager, kApply)) continue;
    std::string with = Concat("conflict with ", Quoted(entry.manager()));
    if (!entry.subresource().empty())
      with += Concat(" with subresource ", Quoted(entry.subresource()));
    if (entry.operation() == kUpdate) with += Concat(" using ", entry.api_version());
    for (const std::string& path : PathsOf(Intersection(FieldsOf(entry), written))) {
      causes.push_back({"FieldManagerConflict", with, path});
      lines.push_back(Concat(with, ": ", path));
    }
  }
  if (causes.empty()) return absl::OkStatus();
  return ApiError(409, "Conflict",
                  fmt::format("Apply failed with {} conflict{}: {}", causes.size(),
                              causes.size() == 1 ? "" : "s", Join(lines, "\n")),
                  {}, causes);
}

}  // namespace

FieldChanges CompareObjects(const Type& type, std::string_view before, std::string_view after) {
  std::string old_part = OwnablePart(before);
  std::string new_part = OwnablePart(after);
  // A write mostly leaves the spec or the status alone, and that half need not become a tree.
  for (const Field& field : type.fields) {
    if (field.shape == Field::Shape::kSingle && field.type->is_message() &&
        BytesAt(old_part, {field.number}) == BytesAt(new_part, {field.number}) && !field.optional) {
      old_part = WithField(old_part, field.number, "");
      new_part = WithField(new_part, field.number, "");
    }
  }
  if (old_part == new_part) return {};
  return CompareFields(Cursor(type), ToTree(type, old_part), ToTree(type, new_part));
}

void RecordUpdate(const Manager& manager, const FieldChanges& changes, ManagedFields& entries) {
  Release(changes, entries);
  if (!changes.written.is_null()) {
    Entry& entry = EntryOf(manager, kUpdate, entries);
    SetFields(entry, Union(FieldsOf(entry), changes.written));
    if (manager.subresource != "scale")
      SetTime(entry.mutable_time(), manager.time);  // As in Kubernetes.
  }
  Tidy(entries);
}

void RecordCreation(const Manager& manager, const Type& type, std::string_view object,
                    ManagedFields& entries) {
  // A custom resource's outline is all of it.
  if (!entries.empty() || type.open_field != 0)
    return RecordUpdate(manager, CompareObjects(type, "", object), entries);
  thread_local Memo fields_by_outline;
  const std::string outline = Encoded([&](Appender& out) { AddOutline(out, type, object); });
  std::string fields = Encoded([&](Appender& out) {
    fields_by_outline.Add(out, &type, outline, [&] {
      const FieldSet written = CompareObjects(type, "", object).written;
      if (!written.is_null()) AddJson(out, written);
    });
  });
  if (fields.empty()) return;
  Entry& entry = EntryOf(manager, kUpdate, entries);
  entry.mutable_fields_v1()->set_raw(std::move(fields));
  SetTime(entry.mutable_time(), manager.time);
}

Claim::Claim(const Type& type, const Json& configuration)
    : fields(WithoutIdentity(AppliedFields(Cursor(type), configuration))), text(ToText(fields)) {}

void PruneReleased(const Manager& manager, const Type& type, const Claim& claim,
                   const ManagedFields& entries, Json& applied) {
  const auto is_own = [&](const Entry& entry) { return BelongsTo(entry, manager, kApply); };
  const auto own = std::ranges::find_if(entries, is_own);
  if (own == entries.end() || own->fields_v1().raw() == claim.text) return;
  std::vector<FieldSet> still_owned = {Identity(), claim.fields};
  for (const Entry& entry : entries) {
    if (!is_own(entry)) still_owned.push_back(FieldsOf(entry));
  }
  Prune(Cursor(type), applied, FieldsOf(*own), Union(still_owned));
}

void RecordCreation(const Manager& manager, const Claim& claim, ManagedFields& entries) {
  if (claim.fields.is_null()) return;
  Entry& entry = EntryOf(manager, kApply, entries);
  entry.mutable_fields_v1()->set_raw(claim.text);
  SetTime(entry.mutable_time(), manager.time);
}

absl::Status RecordApply(const Manager& manager, const Claim& claim, const FieldChanges& changes,
                         ManagedFields& entries) {
  // A default that fills a gap is not the applier's doing, so only claimed fields can conflict.
  const FieldChanges own_changes{Intersection(changes.written, claim.fields), changes.removed};
  if (!claim.is_forced)
    RETURN_IF_ERROR(
        CheckConflicts(manager, Difference(own_changes.written, claim.inherited), entries));
  Entry& entry = EntryOf(manager, kApply, entries);
  entry.clear_fields_v1();
  Release(own_changes, entries);
  if (!claim.fields.is_null()) entry.mutable_fields_v1()->set_raw(claim.text);
  if ((!changes.written.is_null() || !changes.removed.is_null()) && manager.subresource != "scale")
    SetTime(entry.mutable_time(), manager.time);
  Tidy(entries);
  return absl::OkStatus();
}

absl::Status RecordInOtherVersion(const Manager& manager, const Claim* claim,
                                  const FieldChanges& changes, ManagedFields& entries) {
  if (claim != nullptr && !claim->is_forced)
    RETURN_IF_ERROR(CheckConflicts(manager, changes.written, entries));
  Release(changes, entries);
  // An applier has one entry, which is now in the version that it applies.
  if (claim != nullptr)
    EraseIf(&entries, [&](const Entry& entry) { return BelongsTo(entry, manager, kApply); });
  return absl::OkStatus();
}

void JoinEntries(ManagedFields& others, ManagedFields& entries) {
  for (Entry& entry : others) *entries.Add() = std::move(entry);
  Tidy(entries);
}

}  // namespace muster
