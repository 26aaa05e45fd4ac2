#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "store/base/string_map.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/coordination_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr Duration kCheckPeriod = std::chrono::seconds(5);
// For a node that has yet to report its first status.
constexpr Duration kStartupGracePeriod = std::chrono::minutes(1);

std::string_view RenewTimeOf(const Object& lease) {
  return BytesAt(lease.bytes, {coordinationv1::Lease::kSpecFieldNumber,
                               coordinationv1::LeaseSpec::kRenewTimeFieldNumber});
}

corev1::Node WithUnknownConditions(const Object& object, WallTime now) {
  auto node = Parse<corev1::Node>(object.Versioned());
  Repeated<corev1::NodeCondition>* conditions = node.mutable_status()->mutable_conditions();
  for (const char* type : {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"}) {
    const corev1::NodeCondition* known = FindCondition(*conditions, type);
    if (known == nullptr) {
      SetCondition(conditions,
                   {type, "Unknown", kNeverReportedReason, "Kubelet never posted node status."},
                   now);
      *conditions->rbegin()->mutable_last_heartbeat_time() = node.metadata().creation_timestamp();
    } else if (known->status() != "Unknown") {
      SetCondition(conditions,
                   {type, "Unknown", kWentSilentReason, "Kubelet stopped posting node status."},
                   now);
    }
  }
  return node;
}

// A heartbeat counts when it arrives, so a kubelet's own clock does not matter. It costs one
// look-up; timers would cost more than the periodic check does.
class HeartbeatMonitor final : public Controller {
 public:
  HeartbeatMonitor(std::string_view name, const Vigil& vigil, bool simulates)
      : name_(name), vigil_(vigil), simulates_(simulates) {}

  std::string_view name() const override { return name_; }

  void Observe(const Event& event, const State& /*state*/) override {
    if (simulates_) return;
    if (event.object->Is(kLeases)) ObserveLease(event);
    if (event.object->Is(kNodes)) ObserveNode(event);
  }

  Uptime NextStep() const override {
    if (!overdue_.empty()) return kNow;
    return watched_.empty() ? kNever : next_check_;
  }

  void Step(Cluster& cluster) override {
    const Moment now = cluster.now();
    if (overdue_.empty()) return Check(now.uptime);
    const auto watch = watched_.find(overdue_.back());
    overdue_.pop_back();
    if (watch == watched_.end() || !IsOverdue(watch->second, now.uptime)) return;
    const Object& node = *FindNode(cluster.state(), watch->first);
    // If it is refused, the next check finds the node again.
    cluster.Write(UpdateRequest(WithUnknownConditions(node, now.wall), "status")).IgnoreError();
  }

 private:
  struct Watch {
    Uptime heard{};
    Duration grace{};
  };

  void ObserveLease(const Event& event) {
    const Key key = Key::Parse(event.object->key);
    if (key.namespace_name != "kube-node-lease" || event.after() == nullptr) return;
    if (event.before != nullptr && RenewTimeOf(*event.before) == RenewTimeOf(*event.object)) return;
    if (const auto watch = watched_.find(key.name); watch != watched_.end())
      watch->second.heard = event.time.uptime;
  }

  void ObserveNode(const Event& event) {
    const Object& node = *event.object;
    const Readiness readiness = Readiness::Of(node);
    if (event.after() == nullptr || readiness.status == "Unknown" || !NeedsHeartbeats(node)) {
      watched_.erase(node.name());
      return;
    }
    const auto [watch, is_new] = watched_.try_emplace(node.name());
    watch->second.grace = readiness.status.empty() ? kStartupGracePeriod : kNodeGracePeriod;
    const Readiness before = event.before != nullptr ? Readiness::Of(*event.before) : Readiness();
    if (is_new || before.heartbeat != readiness.heartbeat || before.status != readiness.status)
      watch->second.heard = event.time.uptime;
  }

  bool IsOverdue(const Watch& watch, Uptime now) const {
    return now > std::max(watch.heard, vigil_.since()) + watch.grace;
  }

  void Check(Uptime now) {
    next_check_ = now + kCheckPeriod;
    for (const auto& [node, watch] : watched_) {
      if (IsOverdue(watch, now)) overdue_.push_back(node);
    }
    std::ranges::sort(overdue_, std::greater());
  }

  std::string name_;
  const Vigil& vigil_;
  bool simulates_;
  StringMap<Watch> watched_;  // The nodes that owe heartbeats, and are not Unknown already.
  std::vector<std::string> overdue_;
  Uptime next_check_ = kNow;
};

}  // namespace

std::unique_ptr<Controller> MakeHeartbeatMonitor(std::string_view name, const Vigil& vigil,
                                                 bool simulates) {
  return std::make_unique<HeartbeatMonitor>(name, vigil, simulates);
}

}  // namespace muster
