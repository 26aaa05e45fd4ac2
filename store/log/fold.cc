// An event names the revision that it supersedes, so this fold works on revisions and not on keys.
// That lets slices of the log be read side by side, and most records be passed over uncopied.
#include "store/log/fold.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <span>

#include "store/base/parallel.h"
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
  // Those that are still live at its end, in order.
  Objects written;
  std::vector<Revision> superseded;  // From before its start.
};

class Fold {
 public:
  Fold(const Database& database, Revision revision, KindFilter wanted)
      : database_(database), revision_(revision), wanted_(wanted) {}

  // What has not changed since the revision need not be read.
  void Share(const State& present) {
    for (const std::string& resource : present.Kinds()) {
      // The state has the values of the one, and the renewals of the other.
      if (!wanted_(resource) || IsOneOf(resource, {kSecrets, kLeases})) continue;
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
  absl::StatusOr<Objects> FetchSorted(std::span<const Revision> revisions) const;
  absl::Status Fetch(std::vector<Revision> revisions);

  const Database& database_;
  const Revision revision_;
  const KindFilter wanted_;
  Objects objects_;
};

absl::StatusOr<Span> Fold::ReadSpan(Revision after, Revision last, const Revisions* known) const {
  Span span;
  std::vector<Revision> written;  // Beside `span.written`, where a superseded one becomes nullptr.
  const auto visit = [&](Revision revision, std::string_view bytes) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const RecordView record, ViewRecord(revision, bytes));
    if (!wanted_(Cut(record.key, '/').first)) return true;
    const Revision lasting = record.links.lasting_revision;
    const Revision previous = lasting != 0 ? lasting : record.previous_revision;
    if (previous != 0 && previous <= after) span.superseded.push_back(previous);
    if (known == nullptr) return true;
    if (previous > after) {
      const auto at = std::ranges::lower_bound(written, previous);
      if (at != written.end() && *at == previous) span.written[at - written.begin()] = nullptr;
    }
    if (record.type != EventType::kDeleted && !known->contains(revision)) {
      written.push_back(revision);
      span.written.push_back(CopyObject(record, revision));
    }
    return true;
  };
  RETURN_IF_ERROR(database_.ScanFamily(Database::kEvents, after, last, visit));
  std::erase(span.written, nullptr);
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

absl::StatusOr<Objects> Fold::FetchSorted(std::span<const Revision> revisions) const {
  // A seek unpacks a block, which costs as much as many steps within one.
  constexpr Revision kNear = 48;
  const Revision floor = database_.floor();
  const Database::Iterator base = database_.Iterate(Database::kBase, Database::Caching::kOff);
  const Database::Iterator events = database_.Iterate(Database::kEvents, Database::Caching::kOff);
  Objects objects;
  objects.reserve(revisions.size());
  for (const Revision revision : revisions) {
    rocksdb::Iterator& position = revision <= floor ? *base : *events;
    if (!position.Valid() || revision - RevisionKey::At(position) > kNear)
      position.Seek(RevisionKey(revision).view());
    while (RevisionKey::At(position) < revision) position.Next();
    if (RevisionKey::At(position) != revision) {
      RETURN_IF_ERROR(FromRocks(position.status()));
      return MissingRevision(revision);
    }
    ASSIGN_OR_RETURN(const RecordView record,
                     ViewRecord(revision, position.value().ToStringView()));
    objects.push_back(CopyObject(record, revision));
  }
  return objects;
}

absl::Status Fold::Fetch(std::vector<Revision> revisions) {
  std::ranges::stable_sort(revisions);  // It merges sorted runs fast.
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
  for (const Span& span : spans) settled.insert(span.superseded.begin(), span.superseded.end());

  ASSIGN_OR_RETURN(std::vector<Revision> live, ReadCheckpoint(database_, checkpoint, wanted_));
  std::erase_if(live, [&](Revision each) { return settled.contains(each); });
  RETURN_IF_ERROR(Fetch(std::move(live)));
  for (Span& span : spans) {
    for (ObjectPtr& object : span.written) {
      if (!settled.contains(object->revision)) objects_.push_back(std::move(object));
    }
  }
  return std::move(objects_);
}

absl::StatusOr<Objects> Fold::Backwards(const State& present) && {
  ASSIGN_OR_RETURN(const std::vector<Span> spans,
                   ReadSpans(revision_, present.revision(), nullptr));
  std::vector<Revision> live;
  for (const Span& span : spans)
    live.insert(live.end(), span.superseded.begin(), span.superseded.end());
  if (wanted_(kSecrets)) {
    for (const ObjectPtr& secret : present.List(Concat(kSecrets, "/")))
      live.push_back(secret->revision);
  }
  std::erase_if(live, [&](Revision each) { return each > revision_; });
  RETURN_IF_ERROR(Fetch(std::move(live)));
  return std::move(objects_);
}

}  // namespace

absl::StatusOr<Objects> FoldObjects(const Database& database, Revision revision, KindFilter wanted,
                                    const State& present) {
  ASSIGN_OR_RETURN(Revision checkpoint, database.LastUpTo(Database::kCheckpoints, revision));
  checkpoint = std::max(checkpoint, std::min(database.floor(), revision));
  Fold fold(database, revision, wanted);
  const Revision ahead = present.revision() - revision;
  if (ahead >= 0) fold.Share(present);
  // The present does not tell which change of a Lease is the lasting one.
  const bool is_nearer = ahead >= 0 && ahead <= revision - checkpoint;
  return is_nearer && !wanted(kLeases) ? std::move(fold).Backwards(present)
                                       : std::move(fold).Forwards(checkpoint);
}

absl::Status ApplyRenewals(const Database& database, Revision revision, Objects& objects) {
  absl::flat_hash_map<Revision, ObjectPtr*> unrenewed;
  for (ObjectPtr& object : objects) {
    if (object->Is(kLeases)) unrenewed[object->revision] = &object;
  }
  if (unrenewed.empty()) return absl::OkStatus();
  const Database::Iterator position = database.Iterate(Database::kRenewals);
  for (position->SeekForPrev(RevisionKey(revision).view()); position->Valid() && !unrenewed.empty();
       position->Prev()) {
    const Revision renewal = RevisionKey::At(*position);
    ASSIGN_OR_RETURN(const RecordView record,
                     ViewRecord(renewal, position->value().ToStringView()));
    if (auto lease = unrenewed.extract(record.links.lasting_revision))
      *lease.mapped() = CopyObject(record, renewal);
  }
  return FromRocks(position->status());
}

}  // namespace muster
