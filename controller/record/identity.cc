#include "controller/record/identity.h"

#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/recording.h"
#include "store/state/settings.h"

namespace muster::record {

absl::StatusOr<Identity> Identify(Client& client, const std::string& url,
                                  const std::stop_token& stop) {
  const absl::StatusOr<Json> space = client.Call({.target = "/api/v1/namespaces/kube-system",
                                                  .timeout = std::chrono::seconds(30),
                                                  .stop = stop});
  if (space.ok()) return Identity{url, (*space)["metadata"]["uid"].text()};
  if (absl::IsPermissionDenied(space.status()) || absl::IsNotFound(space.status()))
    return Identity{url};
  return space.status();
}

absl::Status CheckIsRecordingOf(const State& state, const Identity& source) {
  if (RecordedFrom(state).empty()) {
    return absl::AlreadyExistsError(
        "this data folder holds a cluster of its own; record into another --data-dir");
  }
  const auto settings = Parse<internal::Settings>(state.Find(kSettingsKey)->bytes);
  if (settings.recorded_uid().empty() || source.uid.empty() ? settings.recorded_from() == source.url
                                                            : settings.recorded_uid() == source.uid)
    return absl::OkStatus();
  return absl::AlreadyExistsError(fmt::format(
      "this data folder is a recording of another cluster, which was at {}; record into "
      "another --data-dir",
      settings.recorded_from()));
}

}  // namespace muster::record
