#include "cmd/server/bootstrap.h"

#include <spdlog/spdlog.h>

#include "controller/replay/settings.h"
#include "controller/scheduler/model/fleet.h"
#include "controller/scheduler/policy/policy_file.h"
#include "controller/simulation/simulation.h"
#include "store/access/default_roles.h"
#include "store/codec/protobuf.h"
#include "store/engine/core.h"
#include "store/rules/kinds/priority_class.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/schema/proto/scheduling_v1.pb.h"
#include "store/state/settings.h"

namespace muster {
namespace {

template <typename T>
T Named(std::string_view name) {
  T object;
  object.mutable_metadata()->set_name(std::string(name));
  return object;
}

bool CreatesWhatExists(const Request& request, const State& state) {
  if (request.verb != Verb::kCreate) return false;
  Key key = request.key();
  key.name = MetadataView(request.body).name();
  return state.Find(key.ToString()) != nullptr;
}

absl::StatusOr<std::vector<Event>> WriteMissing(const State& state, Uptime uptime,
                                                std::vector<Request> requests) {
  // No controller runs yet, so the log has the settings before any decision that they govern.
  Core core(state, {}, Random(), {}, {WallNow(), uptime});
  for (Request& request : requests) {
    if (CreatesWhatExists(request, core.state())) continue;
    request.actor = {"muster", true};
    const bool is_subject_to_quota = request.resource->is_namespaced;
    absl::Status status = core.Write(std::move(request)).status();
    if (status.ok()) continue;
    if (!is_subject_to_quota) return status;
    // Only a running server could lift the quota.
    spdlog::warn("a default role or binding stays missing: {}", Printable(MessageOf(status)));
  }
  return core.TakeEvents();
}

}  // namespace

absl::StatusOr<Settled> Bootstrap(const State& state, Uptime uptime, bool asks_simulation,
                                  const std::optional<std::string>& policy,
                                  const RetentionChoice& retention,
                                  const ResourceOptions& resources) {
  auto settings = Named<internal::Settings>("cluster");
  const ObjectPtr& stored = state.Find(kSettingsKey);
  const auto last =
      Parse<internal::Settings>(stored != nullptr ? stored->bytes : std::string_view());
  settings.set_simulate(stored != nullptr ? last.simulate() : asks_simulation);
  settings.set_scheduler_config(policy.value_or(last.scheduler_config()));
  settings.set_retention_seconds(last.retention_seconds());
  settings.set_retention_bytes(last.retention_bytes());
  // An imported log may span more than the default keeps, and serving it must not erase that.
  if (stored == nullptr && state.revision() > 0 && uptime > Uptime()) {
    settings.set_retention_seconds(
        std::chrono::ceil<std::chrono::seconds>(uptime + Retention().age).count());
  }
  retention.SettleIn(settings);
  settings.set_scheduler_rules(kSchedulerRules);
  RETURN_IF_ERROR(Within("the logged policy cannot be honoured; give --scheduler-config",
                         ParsePolicy(settings.scheduler_config()).status()));
  if (asks_simulation && !settings.simulate()) {
    return Failure(
        "--simulate: this data folder was made for real nodes, whose pods must not be played; use "
        "another --data-dir");
  }

  std::vector<Request> requests = {stored != nullptr ? UpdateRequest(settings)
                                                     : CreateRequest(settings)};
  for (const char* name : {"default", "kube-node-lease", "kube-public", "kube-system"})
    requests.push_back(CreateRequest(Named<corev1::Namespace>(name)));
  for (const auto& [name, value] : kSystemPriorities) {
    auto priority = Named<schedulingv1::PriorityClass>(name);
    priority.set_value(value);
    requests.push_back(CreateRequest(priority));
  }
  // Only once, so that it stays away if it is deleted.
  if (stored == nullptr && settings.simulate()) requests.push_back(SimulatedStorageClass());
  if (std::optional<Request> request = RequestToSettle(resources, state))
    requests.push_back(*std::move(request));
  std::ranges::move(DefaultRoles(), std::back_inserter(requests));

  ASSIGN_OR_RETURN(std::vector<Event> events, WriteMissing(state, uptime, std::move(requests)));
  return Settled{settings.simulate(), std::move(events)};
}

absl::StatusOr<std::vector<Event>> BootstrapRecording(const State& state, Uptime uptime,
                                                      const record::Identity& source,
                                                      const RetentionChoice& retention) {
  const bool is_new = state.revision() == 0;
  auto settings = Named<internal::Settings>("cluster");
  if (!is_new) {
    RETURN_IF_ERROR(record::CheckIsRecordingOf(state, source));
    settings = Parse<internal::Settings>(state.Find(kSettingsKey)->bytes);
  }
  settings.set_recorded_from(source.url);
  if (!source.uid.empty()) settings.set_recorded_uid(source.uid);
  settings.set_scheduler_rules(kSchedulerRules);
  retention.SettleIn(settings);
  return WriteMissing(state, uptime, {is_new ? CreateRequest(settings) : UpdateRequest(settings)});
}

}  // namespace muster
