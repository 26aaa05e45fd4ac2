#include <set>

#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "controller/runtime/event_recorder.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

// The cluster's range, cut into a block for each node.
class Blocks {
 public:
  explicit Blocks(const PodRanges& ranges)
      : ranges_(ranges), holders_(ranges.count()), free_(ranges.count()) {
    Hold(ranges.reserved, 1);
  }

  size_t free() const { return free_; }

  // Counts the holders of each block that `range` touches: a user may give a node any range.
  void Hold(Ipv4Range range, int change) {
    const uint64_t base = ranges_.cluster.first;
    const uint64_t first = std::max<uint64_t>(range.first, base);
    const uint64_t end = std::min(range.first + range.size, base + ranges_.cluster.size);
    if (first >= end) return;
    const uint64_t size = ranges_.addresses_per_node();
    for (uint64_t block = (first - base) / size; block * size < end - base; ++block) {
      if (holders_[block] == 0) --free_;
      holders_[block] += change;
      if (holders_[block] == 0) ++free_;
    }
  }

  // Goes round, so that a block rests for as long as possible. Requires a free one.
  std::string NextFree() {
    while (holders_[next_] != 0) next_ = (next_ + 1) % holders_.size();
    const size_t block = std::exchange(next_, (next_ + 1) % holders_.size());
    return fmt::format("{}/{}",
                       FormatIpv4(ranges_.cluster.first + block * ranges_.addresses_per_node()),
                       ranges_.node_prefix_bits);
  }

 private:
  PodRanges ranges_;
  std::vector<int> holders_;
  size_t free_;
  size_t next_ = 0;
};

class PodRangeAllocator final : public Reconciler {
 public:
  PodRangeAllocator(std::string_view name, const PodRanges& ranges)
      : Reconciler(name), blocks_(ranges) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& node = *event.object;
    if (!node.Is(kNodes)) return;
    if (event.before != nullptr) Hold(*event.before, -1);
    if (event.after() == nullptr || Hold(node, 1)) {
      waiting_.erase(node.key);
    } else {
      waiting_.insert(node.key);
      if (blocks_.free() > 0 || !Readiness::Of(node).heartbeat.empty()) Wake(node.key);
    }
    // Its write wakes the one after it.
    if (blocks_.free() > 0 && !waiting_.empty()) Wake(*waiting_.begin());
  }

  // Returns whether the node has any range.
  bool Hold(const Object& node, int change) {
    const corev1::NodeSpec spec = SpecOf(node);
    for (const std::string& cidr : spec.pod_cidrs()) {
      if (const auto range = Ipv4Range::Parse(cidr)) blocks_.Hold(*range, change);
    }
    return !spec.pod_cidrs().empty();
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    if (!waiting_.contains(object.key)) return {};
    if (blocks_.free() > 0) {
      auto node = Parse<corev1::Node>(object.Versioned());
      node.mutable_spec()->set_pod_cidr(blocks_.NextFree());
      return {.writes = {UpdateRequest(node)}};
    }
    // Only a node with a kubelet suffers, and the others may be many.
    if (Readiness::Of(object).heartbeat.empty()) return {};
    const std::string message = Concat("Node ", object.name(), " status is now: CIDRNotAvailable");
    std::optional<Request> event =
        recorder_.RequestIfNew(object, {false, "CIDRNotAvailable", message}, state, now.wall);
    return event ? Plan{.writes = {*std::move(event)}} : Plan();
  }

  Blocks blocks_;
  std::set<std::string> waiting_;  // The keys of the nodes without a range.
  EventRecorder recorder_{"cidrAllocator"};
};

}  // namespace

std::unique_ptr<Controller> MakePodRangeAllocator(std::string_view name, const PodRanges& ranges) {
  return std::make_unique<PodRangeAllocator>(name, ranges);
}

}  // namespace muster
