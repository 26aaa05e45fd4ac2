#include "controller/workloads/deployment/sizes.h"

#include <cmath>

namespace muster {
namespace {

Resizes Proportionally(const Rollout& rollout, std::vector<const Stage*> active) {
  const int64_t allowed = rollout.replicas() > 0 ? rollout.replicas() + rollout.max_surge() : 0;
  int64_t left = allowed - rollout.Sum(&Stage::size);
  // Among sets of one size, growth favours the newer and shrinking takes from the older.
  if (left > 0) std::ranges::reverse(active);
  std::ranges::stable_sort(active, std::greater(), &Stage::size);
  Resizes resizes;
  resizes.reserve(active.size());
  for (const Stage* stage : active) {
    const int64_t before =
        stage->Annotated(kMaxAnnotation).value_or(rollout.deployment.status().replicas());
    const double factor =
        before > 0 ? static_cast<double>(allowed) / static_cast<double>(before) : 1;
    const int64_t due = std::llround(static_cast<double>(stage->size()) * factor) - stage->size();
    const int64_t change = left > 0 ? std::min(due, left) : left < 0 ? std::max(due, left) : 0;
    resizes.push_back({stage, stage->size() + change});
    left -= change;
  }
  resizes.front().size = std::max<int64_t>(resizes.front().size + left, 0);
  return resizes;
}

}  // namespace

int64_t RoomForCurrent(const Rollout& rollout) {
  if (!rollout.is_rolling()) return rollout.replicas();
  const int64_t size = rollout.current != nullptr ? rollout.current->size() : 0;
  const int64_t room = rollout.replicas() + rollout.max_surge() - rollout.Sum(&Stage::occupied);
  return std::min(size + std::max<int64_t>(room, 0), rollout.replicas());
}

Resizes Roll(const Rollout& rollout) {
  const Stage& current = *rollout.current;
  if (const int64_t size = RoomForCurrent(rollout); size != current.size())
    return {{&current, size}};

  const int64_t needed = rollout.replicas() - rollout.max_unavailable();
  // New pods that do not work yet use up the allowance, or a bad template would replace them all.
  int64_t removable = rollout.Sum(&Stage::size) - needed - (current.size() - current.available());
  if (removable <= 0) return {};
  int64_t spare = std::max<int64_t>(rollout.Sum(&Stage::available) - needed, 0);
  Resizes resizes;
  for (const Stage& stage : rollout.stages) {
    if (&stage == &current) continue;
    const int64_t idle = std::min(removable, stage.size() - stage.available());
    const int64_t working = std::min(spare, stage.size() - idle);
    removable -= idle;
    spare -= working;
    if (idle + working > 0) resizes.push_back({&stage, stage.size() - idle - working});
  }
  return resizes;
}

Resizes StopOld(const Rollout& rollout) {
  Resizes resizes;
  for (const Stage& stage : rollout.stages) {
    if (&stage != rollout.current && stage.size() > 0) resizes.push_back({&stage, 0});
  }
  return resizes;
}

bool IsRescaled(const Rollout& rollout) {
  return std::ranges::any_of(rollout.stages, [&](const Stage& stage) {
    return stage.size() > 0 &&
           stage.Annotated(kDesiredAnnotation).value_or(rollout.replicas()) != rollout.replicas();
  });
}

Resizes Rescale(const Rollout& rollout) {
  if (rollout.stages.empty()) return {};
  std::vector<const Stage*> active;
  for (const Stage& stage : rollout.stages) {
    if (stage.size() > 0) active.push_back(&stage);
  }
  const Stage* current = rollout.current;
  if (active.empty())
    return {{current != nullptr ? current : &rollout.stages.back(), rollout.replicas()}};
  if (active.size() == 1) return {{active.front(), rollout.replicas()}};
  const bool is_saturated = current != nullptr && current->size() == rollout.replicas() &&
                            current->available() == rollout.replicas() &&
                            current->Annotated(kDesiredAnnotation) == rollout.replicas();
  return is_saturated || !rollout.is_rolling() ? StopOld(rollout)
                                               : Proportionally(rollout, std::move(active));
}

}  // namespace muster
