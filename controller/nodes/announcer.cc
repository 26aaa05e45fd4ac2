#include <deque>

#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "controller/runtime/event_recorder.h"
#include "store/state/index.h"

namespace muster {
namespace {

std::string_view BootIdOf(const Object& node) {
  return BytesAt(node.bytes,
                 {corev1::Node::kStatusFieldNumber, corev1::NodeStatus::kNodeInfoFieldNumber,
                  corev1::NodeSystemInfo::kBootIdFieldNumber});
}

class NodeAnnouncer final : public Controller {
 public:
  NodeAnnouncer(std::string_view name, bool simulates) : name_(name), simulates_(simulates) {}

  std::string_view name() const override { return name_; }

  void Observe(const Event& event, const State& /*state*/) override {
    // What exists at the start has no actor, and is no news.
    if (!event.object->Is(kNodes) || event.actor.name.empty()) return;
    if (event.type == EventType::kModified) return ObserveChange(event);
    // Minions and simulated nodes come by the thousand, and the log tells of them.
    if (simulates_ || !NeedsHeartbeats(*event.object)) return;
    const std::string_view node = event.object->name();
    news_.push_back(
        event.type == EventType::kAdded
            ? News{event.object, false, "RegisteredNode",
                   fmt::format("Node {0} event: Registered Node {0} in Controller", node)}
            : News{event.object, false, "RemovingNode",
                   fmt::format("Node {0} event: Removing Node {0} from Controller", node)});
  }

  Uptime NextStep() const override { return news_.empty() ? kNever : kNow; }

  void Step(Cluster& cluster) override {
    const News& news = news_.front();
    recorder_.Record(*news.node,
                     {news.is_warning, std::string(news.reason), std::string(news.message)},
                     cluster);
    news_.pop_front();
  }

 private:
  struct News {
    ObjectPtr node;
    bool is_warning = false;
    std::string_view reason;
    std::string message;
  };

  void ObserveChange(const Event& event) {
    const Object& node = *event.object;
    if (Readiness::Of(*event.before).status == "True" && HasFailed(node)) {
      news_.push_back({event.object, false, "NodeNotReady",
                       fmt::format("Node {} status is now: NodeNotReady", node.name())});
    }
    const std::string_view old_boot = BootIdOf(*event.before);
    const std::string_view boot = BootIdOf(node);
    // A kubelet that finds another boot ID on its Node records the Event itself.
    if (!old_boot.empty() && !boot.empty() && boot != old_boot &&
        !event.actor.name.starts_with("system:node:")) {
      news_.push_back({event.object, true, "Rebooted",
                       fmt::format("Node {} has been rebooted, boot id: {}", node.name(), boot)});
    }
  }

  std::string name_;
  bool simulates_;
  std::deque<News> news_;
  EventRecorder recorder_{kNodeController};
};

}  // namespace

std::unique_ptr<Controller> MakeNodeAnnouncer(std::string_view name, bool simulates) {
  return std::make_unique<NodeAnnouncer>(name, simulates);
}

}  // namespace muster
