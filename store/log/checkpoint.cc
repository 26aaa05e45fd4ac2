#include "store/log/checkpoint.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "store/base/text.h"
#include "store/schema/proto/log.pb.h"

namespace muster {

absl::Status PutCheckpoint(Database& database, Revision revision,
                           std::span<const ObjectPtr> objects) {
  std::map<std::string_view, std::vector<uint64_t>> by_kind;
  for (const ObjectPtr& object : objects)
    by_kind[Cut(object->key, '/').first].push_back(object->revision);
  disk::Checkpoint checkpoint;
  for (auto& [resource, live] : by_kind) {
    std::ranges::sort(live);
    std::adjacent_difference(live.begin(), live.end(), live.begin());
    disk::Checkpoint::Kind& kind = *checkpoint.add_kinds();
    kind.set_resource(std::string(resource));
    kind.mutable_live()->Add(live.begin(), live.end());
  }
  // Not synced: losing it only makes the next start fold more.
  return FromRocks(database.rocks().Put({}, database.handle(Database::kCheckpoints),
                                        RevisionKey(revision).view(),
                                        checkpoint.SerializeAsString()));
}

absl::StatusOr<std::vector<Revision>> ReadCheckpoint(const Database& database, Revision checkpoint,
                                                     KindFilter wanted) {
  std::vector<Revision> live;
  if (checkpoint == 0) return live;
  ASSIGN_OR_RETURN(const std::optional<std::string> bytes,
                   database.Get(Database::kCheckpoints, checkpoint));
  disk::Checkpoint parsed;
  if (!bytes || !parsed.ParseFromString(*bytes))
    return absl::DataLossError(fmt::format("checkpoint {} is unreadable", checkpoint));
  for (const disk::Checkpoint::Kind& kind : parsed.kinds()) {
    if (!wanted(kind.resource())) continue;
    Revision revision = 0;
    for (const uint64_t step : kind.live()) {
      revision += static_cast<Revision>(step);
      live.push_back(revision);
    }
  }
  return live;
}

}  // namespace muster
