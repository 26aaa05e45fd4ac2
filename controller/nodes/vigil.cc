#include "controller/nodes/vigil.h"

namespace muster {
namespace {

constexpr Duration kPeriod = std::chrono::seconds(1);
constexpr Duration kShortestBreak = std::chrono::seconds(5);

bool IsBreak(Moment from, Moment to) {
  const Duration passed = to.uptime - from.uptime;
  return passed > kPeriod + kShortestBreak ||
         std::chrono::abs(to.wall - from.wall - passed) > kShortestBreak;
}

}  // namespace

Uptime Vigil::NextStep() const { return last_look_ ? last_look_->uptime + kPeriod : kNow; }

void Vigil::Step(Cluster& cluster) {
  const Moment now = cluster.now();
  if (!last_look_ || IsBreak(*last_look_, now) || (disk_is_full_ && disk_is_full_()))
    since_ = now.uptime;
  last_look_ = now;
}

}  // namespace muster
