// muster-fill DIR OBJECTS EVENTS: makes a data folder in which that many pods are created, and then
// change at random until the log has that many events. It writes the log directly, to be quick.
#include <fmt/core.h>

#include "store/base/random.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/import/log_builder.h"
#include "store/log/draft_folder.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/write/foreign.h"

namespace muster {
namespace {

constexpr Duration kBetweenEvents = std::chrono::milliseconds(100);

constexpr std::string_view kPod = R"({"apiVersion":"v1","kind":"Pod",
"metadata":{"labels":{"app":"shop","tier":"web"},"creationTimestamp":"2026-01-02T03:04:05Z"},
"spec":{"serviceAccountName":"default","containers":[{"name":"web","image":"example.com/shop:1.4.2",
  "ports":[{"containerPort":8080}],"env":[{"name":"MODE","value":"production"}],
  "resources":{"requests":{"cpu":"100m","memory":"256Mi"}}}]},
"status":{"phase":"Running","podIP":"10.244.1.7","hostIP":"10.0.0.2","qosClass":"Burstable",
  "conditions":[{"type":"PodScheduled","status":"True"},{"type":"Ready","status":"True"}],
  "containerStatuses":[{"name":"web","image":"example.com/shop:1.4.2","ready":true,
    "state":{"running":{"startedAt":"2026-01-02T03:04:05Z"}}}]}})";

absl::Status AddEvents(LogBuilder& builder, int64_t objects, int64_t events) {
  Random random(1);
  Json manifest = ParseJson(kPod).value();
  std::vector<std::shared_ptr<Object>> pods;
  std::vector<int32_t> restarts(objects);
  corev1::PodStatus status;
  const WallTime start = WallNow() - events * kBetweenEvents;
  for (int64_t i = 0; i < events; ++i) {
    const Moment time{start + i * kBetweenEvents, i * kBetweenEvents};
    if (i < objects) {
      manifest.Slot("metadata").Slot("name") = fmt::format("pod-{}", i);
      manifest.Slot("metadata").Slot("uid") = random.Uid();
      manifest.Slot("spec").Slot("nodeName") = fmt::format("node-{}", i / 50);
      ASSIGN_OR_RETURN(pods.emplace_back(), ReadForeign({}, manifest, {.fills_defaults = true}));
      status.ParseFromString(
          std::string(BytesAt(pods[i]->bytes, {corev1::Pod::kStatusFieldNumber})));
      RETURN_IF_ERROR(builder.Add({.time = time, .actor = {"admin"}}, *pods[i]));
      continue;
    }
    const size_t chosen = random.Below(objects);
    corev1::ContainerStatus& container = *status.mutable_container_statuses(0);
    container.set_restart_count(++restarts[chosen]);
    container.mutable_state()->mutable_running()->mutable_started_at()->set_seconds(
        std::chrono::floor<std::chrono::seconds>(time.wall).time_since_epoch().count());
    RETURN_IF_ERROR(builder.Add(
        {.type = EventType::kModified, .time = time, .actor = {"kubelet"}},
        {pods[chosen]->key, WithField(pods[chosen]->bytes, corev1::Pod::kStatusFieldNumber,
                                      status.SerializeAsString())}));
  }
  return builder.Finish();
}

absl::Status MakeFolder(const std::vector<std::string_view>& words) {
  const auto number = [&](size_t i) { return ParseInteger<int64_t>(words[i]).value_or(0); };
  if (words.size() != 3 || number(1) < 1) return BadInput("usage: muster-fill DIR OBJECTS EVENTS");
  ASSIGN_OR_RETURN(const std::unique_ptr<DraftFolder> draft, DraftFolder::Begin(words[0]));
  {
    ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(draft->folder().log()));
    LogBuilder builder(*log);
    RETURN_IF_ERROR(AddEvents(builder, number(1), number(2)));
  }
  return draft->Publish();
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  const absl::Status status = muster::MakeFolder({argv + 1, argv + argc});
  if (!status.ok()) fmt::print(stderr, "{}\n", muster::MessageOf(status));
  return status.ok() ? 0 : 1;
}
