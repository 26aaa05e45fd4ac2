#include "store/log/checkpoint.h"

#include <algorithm>
#include <numeric>

#include "store/schema/proto/log.pb.h"
#include "store/state/index.h"

namespace muster {

absl::Status PutCheckpoint(Database& database, const State& state) {
  disk::Checkpoint checkpoint;
  for (const std::string& resource : state.Kinds()) {
    disk::Checkpoint::Kind& kind = *checkpoint.add_kinds();
    kind.set_resource(resource);
    auto& live = *kind.mutable_live();
    state.Scan(resource + "/", {}, [&](const ObjectPtr& object) {
      live.Add(object->revision);
      return true;
    });
    std::sort(live.begin(), live.end());
    std::adjacent_difference(live.begin(), live.end(), live.begin());
  }
  // Not synced: losing it only makes the next start fold more.
  return FromRocks(database.rocks().Put({}, database.handle(Database::kCheckpoints),
                                        RevisionKey(state.revision()).view(),
                                        checkpoint.SerializeAsString()));
}

absl::StatusOr<Revision> CheckpointUpTo(const Database& database, Revision last) {
  const Database::Iterator position = database.Iterate(Database::kCheckpoints);
  position->SeekForPrev(RevisionKey(last).view());
  RETURN_IF_ERROR(FromRocks(position->status()));
  return position->Valid() ? RevisionKey::At(*position) : 0;
}

absl::StatusOr<std::vector<LiveRevision>> ReadCheckpoint(const Database& database,
                                                         Revision checkpoint, KindFilter wanted) {
  std::vector<LiveRevision> live;
  if (checkpoint == 0) return live;
  ASSIGN_OR_RETURN(const std::optional<std::string> bytes,
                   database.Get(Database::kCheckpoints, checkpoint));
  disk::Checkpoint parsed;
  if (!bytes || !parsed.ParseFromString(*bytes))
    return absl::DataLossError(fmt::format("checkpoint {} is unreadable", checkpoint));
  for (const disk::Checkpoint::Kind& kind : parsed.kinds()) {
    if (!wanted(kind.resource())) continue;
    const bool is_lease = kind.resource() == kLeases;
    Revision revision = 0;
    for (const uint64_t step : kind.live()) {
      revision += static_cast<Revision>(step);
      live.push_back({revision, is_lease});
    }
  }
  return live;
}

}  // namespace muster
