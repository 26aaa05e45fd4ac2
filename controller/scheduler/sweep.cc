#include "controller/scheduler/sweep.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// Beyond these, a decision over all nodes is quicker than a look at each that has changed.
constexpr size_t kMaxNodesTracked = 32;
// Effort is in tenths of a microsecond, so this is a twentieth of the time.
constexpr Duration kRestPerEffort = 2us;
constexpr int64_t kEffortPerSlice = 1000;
// Rest that was not needed is saved up, so that a short backlog never waits.
constexpr Duration kMostRestSaved = 1s;

}  // namespace

void Sweep::Note(const Relief& relief) {
  if (!pending_) pending_ = Changes();
  Changes& changes = *pending_;
  changes.neighbours |= relief.neighbours;
  changes.storage |= relief.storage;
  changes.everything |= relief.everything || changes.nodes.size() == kMaxNodesTracked;
  if (!relief.node.empty() && !changes.everything) changes.nodes.insert(relief.node);
}

Uptime Sweep::NextStep() const { return active_ || pending_ ? rests_until_ : Controller::kNever; }

void Sweep::Step(const PodQueue& queue, const Fleet& fleet, Uptime now,
                 absl::FunctionRef<int64_t(const PodQueue::Line&)> reconsider) {
  if (!active_) {
    active_.swap(pending_);
    position_ = {std::numeric_limits<int64_t>::min(), 0};
  }
  std::vector<const NodeState*> nodes;
  for (const std::string& name : active_->nodes) {
    if (const NodeState* node = fleet.Find(name)) nodes.push_back(node);
  }
  const auto could_gain = [&](const PodQueue::Line& line) {
    return active_->everything || line.interests.every_node ||
           (active_->neighbours && line.interests.neighbours) ||
           (active_->storage && line.interests.storage) ||
           std::ranges::any_of(nodes, [&](const NodeState* node) {
             return MightTake(fleet, *line.first().pod_class, *node);
           });
  };
  int64_t effort = 0;
  while (active_ && effort < kEffortPerSlice) {
    const PodQueue::Line* line = queue.LineAfter(position_);
    if (line == nullptr) {
      active_.reset();
      break;
    }
    position_ = line->position;
    effort += 1 + std::ssize(nodes) + (could_gain(*line) ? reconsider(*line) : 0);
  }
  rests_until_ = std::max(rests_until_, now - kMostRestSaved) + effort * kRestPerEffort;
}

}  // namespace muster
