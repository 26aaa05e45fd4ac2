// An event names the revision that it supersedes, so this fold works on revisions and not on keys.
// That lets slices of the log be read side by side, and most records be passed over uncopied.
#include "store/log/fold.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <span>

#include "store/base/parallel.h"
#include "store/base/string_map.h"
#include "store/log/checkpoint.h"
#include "store/log/record.h"
#include "store/state/index.h"

namespace muster {
namespace {

using Objects = std::vector<ObjectPtr>;
using Revisions = absl::flat_hash_set<Revision>;

ObjectPtr CopyObject(const RecordView& record, Revision revision) {
  return std::make_shared<Object>(std::string(record.key), std::string(record.object), revision);
}

// What a run of events did to the wanted kinds.
struct Span {
  Objects written;                       // And still live at its end. Others are nullptr.
  std::vector<LiveRevision> superseded;  // From before its start.
  StringMap<Revision> lease_changes;  // The last of each, since dropped renewals break the chain.
};

class Fold {
 public:
  Fold(const Database& database, Revision revision, KindFilter wanted)
      : database_(database), revision_(revision), wanted_(wanted) {}

  // What has not changed since the revision need not be read.
  void Share(const State& present) {
    for (const std::string& resource : present.Kinds()) {
      if (!wanted_(resource) || resource == kSecrets) continue;  // The state has their values.
      present.Scan(resource + "/", {}, [&](const ObjectPtr& object) {
        if (object->revision <= revision_) objects_.push_back(object);
        return true;
      });
    }
  }

  absl::StatusOr<Objects> Forwards(Revision checkpoint) &&;
  absl::StatusOr<Objects> Backwards(const State& present) &&;

 private:
  // Copies the objects that are written, unless `known` is nullptr or has them.
  absl::StatusOr<Span> ReadSpan(Revision after, Revision last, const Revisions* known) const;
  absl::StatusOr<std::vector<Span>> ReadSpans(Revision after, Revision last,
                                              const Revisions* known) const;
  absl::StatusOr<Objects> FetchSorted(std::span<const LiveRevision> revisions) const;
  absl::Status Fetch(std::vector<LiveRevision> revisions);

  const Database& database_;
  const Revision revision_;
  const KindFilter wanted_;
  Objects objects_;
};

absl::StatusOr<Span> Fold::ReadSpan(Revision after, Revision last, const Revisions* known) const {
  Span span;
  if (known != nullptr) span.written.resize(last - after);
  const auto visit = [&](Revision revision, std::string_view bytes) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const RecordView record, ViewRecord(revision, bytes));
    const std::string_view resource = Cut(record.key, '/').first;
    if (!wanted_(resource)) return true;
    const bool is_lease = resource == kLeases;
    const Revision previous = record.previous_revision;
    if (previous != 0 && previous <= after) span.superseded.push_back({previous, is_lease});
    if (known == nullptr) return true;
    if (previous > after) span.written.at(previous - after - 1) = nullptr;
    if (is_lease) span.lease_changes[record.key] = revision;
    if (record.type != EventType::kDeleted && !known->contains(revision))
      span.written[revision - after - 1] = CopyObject(record, revision);
    return true;
  };
  RETURN_IF_ERROR(database_.ScanRecords(after, last, Database::Caching::kOff, visit));
  return span;
}

absl::StatusOr<std::vector<Span>> Fold::ReadSpans(Revision after, Revision last,
                                                  const Revisions* known) const {
  std::vector<Span> spans;
  for (absl::StatusOr<Span>&span : InSlices(last - after, [&](size_t first, size_t count) {
         const Revision start = after + static_cast<Revision>(first);
         return ReadSpan(start, start + static_cast<Revision>(count), known);
       })) {
    RETURN_IF_ERROR(span.status());
    spans.push_back(*std::move(span));
  }
  return spans;
}

absl::StatusOr<Objects> Fold::FetchSorted(std::span<const LiveRevision> revisions) const {
  // A seek unpacks a block, which costs as much as many steps within one.
  constexpr Revision kNear = 48;
  const Database::Iterator events = database_.Iterate(Database::kEvents, Database::Caching::kOff);
  Objects objects;
  objects.reserve(revisions.size());
  Revision at = -kNear;
  for (const auto [revision, may_be_dropped] : revisions) {
    std::optional<std::string> renewal;
    if (may_be_dropped) {
      ASSIGN_OR_RETURN(renewal, database_.Get(Database::kRenewals, revision));
    }
    if (!renewal) {
      if (revision - at > kNear) events->Seek(RevisionKey(revision).view());
      while ((at = RevisionKey::At(*events)) < revision) events->Next();
      if (at != revision) {
        RETURN_IF_ERROR(FromRocks(events->status()));
        if (may_be_dropped) continue;
        return MissingRevision(revision);
      }
    }
    ASSIGN_OR_RETURN(const RecordView record,
                     ViewRecord(revision, renewal ? *renewal : events->value().ToStringView()));
    objects.push_back(CopyObject(record, revision));
  }
  return objects;
}

absl::Status Fold::Fetch(std::vector<LiveRevision> revisions) {
  std::ranges::stable_sort(revisions, {}, &LiveRevision::revision);  // It merges sorted runs fast.
  for (absl::StatusOr<Objects>&part : InSlices(revisions.size(), [&](size_t first, size_t count) {
         return FetchSorted(std::span(revisions).subspan(first, count));
       })) {
    RETURN_IF_ERROR(part.status());
    std::ranges::move(*part, std::back_inserter(objects_));
  }
  return absl::OkStatus();
}

absl::StatusOr<Objects> Fold::Forwards(Revision checkpoint) && {
  Revisions settled(objects_.size());  // Shared, or superseded.
  for (const ObjectPtr& object : objects_) settled.insert(object->revision);
  ASSIGN_OR_RETURN(std::vector<Span> spans, ReadSpans(checkpoint, revision_, &settled));
  StringMap<Revision> lease_changes;
  for (const Span& span : spans) {
    for (const LiveRevision& each : span.superseded) settled.insert(each.revision);
    for (const auto& [key, revision] : span.lease_changes) lease_changes[key] = revision;
  }

  ASSIGN_OR_RETURN(std::vector<LiveRevision> live, ReadCheckpoint(database_, checkpoint, wanted_));
  std::erase_if(live, [&](const LiveRevision& each) { return settled.contains(each.revision); });
  RETURN_IF_ERROR(Fetch(std::move(live)));
  Revision revision = checkpoint;
  for (Span& span : spans) {
    for (ObjectPtr& object : span.written) {
      ++revision;
      if (object != nullptr && !settled.contains(revision)) objects_.push_back(std::move(object));
    }
  }
  if (!lease_changes.empty()) {
    std::erase_if(objects_, [&](const ObjectPtr& object) {
      const auto change =
          object->Is(kLeases) ? lease_changes.find(object->key) : lease_changes.end();
      return change != lease_changes.end() && change->second > object->revision;
    });
  }
  return std::move(objects_);
}

absl::StatusOr<Objects> Fold::Backwards(const State& present) && {
  ASSIGN_OR_RETURN(const std::vector<Span> spans,
                   ReadSpans(revision_, present.revision(), nullptr));
  std::vector<LiveRevision> live;
  for (const Span& span : spans)
    live.insert(live.end(), span.superseded.begin(), span.superseded.end());
  if (wanted_(kSecrets)) {
    for (const ObjectPtr& secret : present.List(Concat(kSecrets, "/")))
      live.push_back({secret->revision});
  }
  std::erase_if(live, [&](const LiveRevision& each) { return each.revision > revision_; });
  RETURN_IF_ERROR(Fetch(std::move(live)));
  return std::move(objects_);
}

}  // namespace

absl::StatusOr<Objects> FoldObjects(const Database& database, Revision revision, KindFilter wanted,
                                    const State& present) {
  ASSIGN_OR_RETURN(const Revision checkpoint, CheckpointUpTo(database, revision));
  Fold fold(database, revision, wanted);
  const Revision ahead = present.revision() - revision;
  if (ahead >= 0) fold.Share(present);
  return ahead >= 0 && ahead <= revision - checkpoint ? std::move(fold).Backwards(present)
                                                      : std::move(fold).Forwards(checkpoint);
}

}  // namespace muster
