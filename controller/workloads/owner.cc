#include "controller/workloads/owner.h"

#include "controller/scheduler/model/pod_fields.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kYouth = 1min;
constexpr Duration kLongestPause = 5min;
constexpr int64_t kFreeDeathsPerReplica = 3;

bool BeginsToGo(const Event& event) {
  return event.before != nullptr && !event.before->metadata().is_terminating() &&
         (event.after() == nullptr || event.object->metadata().is_terminating());
}

bool EndsNow(const Event& event) {
  return event.before != nullptr && !event.object->metadata().is_terminating() &&
         IsFinished(event.object->bytes) && !IsFinished(event.before->bytes);
}

}  // namespace

Owner::Owner(std::string_view name, std::string_view component, const Resource& workloads,
             std::vector<std::string_view> dependents)
    : Reconciler(name, component), resource_(workloads), dependents_(std::move(dependents)) {}

void Owner::Notice(const Event& event, const State& state) {
  const Object& object = *event.object;
  if (object.Is(resource_.storage_name)) return NoticeWorkload(event);
  if (workloads_.empty()) return;
  std::ranges::any_of(dependents_, std::bind_front(&Object::Is, &object))
      ? NoticeDependent(event)
      : NoticeOther(event, state);
}

void Owner::NoticeWorkload(const Event& event) {
  const Object& object = *event.object;
  if (event.after() == nullptr) {
    workloads_.erase(object.key);
    selectors_.Erase(object.key);
    Forget(object.key);
    return Wake(object.key);
  }
  if (event.before == nullptr || GenerationOf(*event.before) != GenerationOf(object)) {
    Workload& workload = workloads_[object.key];
    workload.spec_revision = object.revision;
    workload.unsearched = dependents_;
    selectors_.Set(object.key, SelectorOf(object));
  }
  WakeWorkload(object.key);
}

void Owner::NoticeDependent(const Event& event) {
  const Object& object = *event.object;
  if (!ControllerView(object).uid.empty()) {
    WakeController(object, event);
  } else if (event.after() != nullptr) {
    selectors_.ForEachSelecting(object, [&](std::string_view key) {
      workloads_.find(key)->second.unsearched = dependents_;
      WakeWorkload(key);
    });
  }
  if (event.before != nullptr && ControllerView(*event.before).uid != ControllerView(object).uid)
    WakeController(*event.before, event);
}

void Owner::WakeController(const Object& dependent, const Event& event) {
  const ControllerView controller(dependent);
  if (controller.kind != resource_.type->name) return;
  const auto found = workloads_.find(
      Key{resource_.storage_name, Key::Parse(dependent.key).namespace_name, controller.name}
          .ToString());
  if (found == workloads_.end()) return;
  auto& [key, workload] = *found;
  const bool is_taken = !event.actor.IsController(name()) && BeginsToGo(event);
  if (dependent.Is(kPods) && ((is_taken && event.actor.is_controller) || EndsNow(event)) &&
      event.time.wall - CreationOf(dependent) < kYouth) {
    if (event.time.uptime - workload.last_death > 2 * kLongestPause) workload.early_deaths = 0;
    ++workload.early_deaths;
    workload.last_death = event.time.uptime;
  }
  Wake(key, is_taken ? event.revision() : workload.spec_revision);
}

void Owner::WakeWorkload(std::string_view key) {
  if (const auto found = workloads_.find(key); found != workloads_.end())
    Wake(key, found->second.spec_revision);
}

void Owner::WakeAll() {
  for (const auto& [key, workload] : workloads_) Wake(key);
}

std::vector<ObjectPtr> Owner::Claim(const Object& workload, std::string_view kind,
                                    const State& state, Plan& plan) {
  const std::string uid(workload.metadata().uid());
  const std::string prefix = Key{kind, Key::Parse(workload.key).namespace_name, ""}.ToString();
  const Selector& selector = *selectors_.Find(workload.key);
  const auto fits = [&](const Object& each) {
    return Selects(selector, each) && MayOwn(workload, each);
  };
  const bool may_change = !workload.metadata().is_terminating();
  size_t examined = 0;
  std::vector<ObjectPtr> claimed;
  for (ObjectPtr& dependent : state.ListTerm(OwnedBy(uid), prefix)) {
    ++examined;
    if (ControllerView(*dependent).uid != uid) continue;
    if (fits(*dependent)) {
      claimed.push_back(std::move(dependent));
    } else if (may_change) {
      plan.writes.push_back(RemoveOwners(*dependent, {uid}));
    }
  }
  std::vector<std::string_view>& unsearched = workloads_.at(workload.key).unsearched;
  if (may_change && Contains(unsearched, kind)) {
    state.ScanTerm(Uncontrolled(), prefix, {}, [&](const ObjectPtr& orphan) {
      ++examined;
      if (fits(*orphan) && !orphan->metadata().is_terminating())
        plan.writes.push_back(AddOwner(*orphan, ControlledBy(workload)));
      return true;
    });
    if (plan.writes.empty()) std::erase(unsearched, kind);
  }
  plan.RestAfter(examined);
  return claimed;
}

bool Owner::Pauses(const Object& workload, int64_t replicas, Uptime now, Plan& plan) const {
  const Workload& known = workloads_.at(workload.key);
  const int64_t rounds = known.early_deaths / std::max<int64_t>(replicas, 1);
  if (rounds < kFreeDeathsPerReplica) return false;
  const Duration left =
      known.last_death + Doubled(1s, rounds - kFreeDeathsPerReplica, kLongestPause) - now;
  if (left > 0s) plan.AgainAfter(left);
  return left > 0s;
}

void Owner::Written(const std::string& key, const Request& request,
                    const absl::StatusOr<Outcome>& outcome, Cluster& cluster) {
  if (request.resource->storage_name != kPods) return;
  if (request.verb == Verb::kDelete && outcome.ok()) {
    Tell(key, {false, "SuccessfulDelete", "Deleted pod: " + request.name}, cluster);
  } else if (request.verb == Verb::kCreate) {
    Tell(
        key,
        outcome.ok()
            ? Remark{false, "SuccessfulCreate", Concat("Created pod: ", outcome->object->name())}
            : Remark{true, "FailedCreate", Concat("Error creating: ", MessageOf(outcome.status()))},
        cluster);
  }
}

}  // namespace muster
