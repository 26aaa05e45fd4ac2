#include "store/log/wholeness.h"

#include "store/log/record.h"

namespace muster {
namespace {

absl::Status CheckFollowsItsNeighbour(const Database& database, Revision revision,
                                      std::string_view record) {
  if (revision <= database.floor()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Revision before, database.LastUpTo(Database::kEvents, revision - 1));
  return CheckFollows(std::max(before, database.floor()), revision, record);
}

}  // namespace

absl::Status CheckFollows(Revision before, Revision revision, std::string_view record) {
  ASSIGN_OR_RETURN(const RecordView view, ViewRecord(revision, record));
  const Revision expected = revision - view.links.skipped - 1;
  if (before == expected) return absl::OkStatus();
  return absl::DataLossError(
      before < expected ? fmt::format("revisions {} to {} are missing", before + 1, expected)
                        : fmt::format("revision {} is out of order", before));
}

absl::Status CheckWhole(const Database& database, Revision head) {
  ASSIGN_OR_RETURN(const Revision newest, database.Newest());
  if (newest < head) {
    return absl::DataLossError(
        fmt::format("it ends at revision {}, but had reached {}", newest, head));
  }

  const Database::Iterator events = database.Iterate(Database::kEvents);
  Revision before = database.floor();
  rocksdb::ColumnFamilyMetaData tables;
  database.rocks().GetColumnFamilyMetaData(database.handle(Database::kEvents), &tables);
  for (const rocksdb::LevelMetaData& level : tables.levels) {
    for (const rocksdb::SstFileMetaData& file : level.files) {
      before = std::max(before, RevisionKey::In(file.largestkey));
      events->Seek(file.smallestkey);
      RETURN_IF_ERROR(FromRocks(events->status()));
      if (!events->Valid()) continue;
      RETURN_IF_ERROR(CheckFollowsItsNeighbour(database, RevisionKey::At(*events),
                                               events->value().ToStringView()));
    }
  }
  for (events->Seek(RevisionKey(before + 1).view()); events->Valid(); events->Next()) {
    const Revision revision = RevisionKey::At(*events);
    RETURN_IF_ERROR(
        CheckFollows(std::exchange(before, revision), revision, events->value().ToStringView()));
  }
  RETURN_IF_ERROR(FromRocks(events->status()));
  ASSIGN_OR_RETURN(const std::optional<std::string> renewal,
                   database.Get(Database::kRenewals, newest));
  return renewal ? CheckFollows(before, newest, *renewal) : absl::OkStatus();
}

}  // namespace muster
