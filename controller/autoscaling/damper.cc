#include "controller/autoscaling/damper.h"

#include <cmath>

namespace muster {
namespace {

using namespace std::chrono_literals;
using autoscalingv2::HorizontalPodAutoscalerSpec;

constexpr Duration kLongestWindow = 1h;

Condition Stability(int64_t current, int64_t wanted, int64_t stable) {
  if (stable == wanted)
    return {"AbleToScale", "True", "ReadyForNewScale", "recommended size matches current size"};
  if (stable < wanted && wanted >= current) {
    return {"AbleToScale", "True", "ScaleUpStabilized",
            "recent recommendations were lower than current one, applying the lowest recent "
            "recommendation"};
  }
  return {"AbleToScale", "True", "ScaleDownStabilized",
          "recent recommendations were higher than current one, applying the highest recent "
          "recommendation"};
}

Condition Limited(std::string_view reason, std::string_view message) {
  return {"ScalingLimited", "True", reason, message};
}

}  // namespace

Damper::Result Damper::Damp(const HorizontalPodAutoscalerSpec& spec, int64_t current,
                            int64_t wanted, Uptime now) {
  for (std::deque<Entry>* entries : {&wishes_, &changes_})
    std::erase_if(*entries, [&](const Entry& each) { return each.time + kLongestWindow < now; });
  const int64_t stable = Stabilize(spec, current, wanted, now);
  const int64_t highest = spec.has_behavior() ? Reach(spec.behavior().scale_up(), 1, current, now)
                                              : std::max<int64_t>(2 * current, 4);
  const int64_t lowest =
      spec.has_behavior() ? Reach(spec.behavior().scale_down(), -1, current, now) : 0;
  Result result{std::clamp<int64_t>(std::clamp(stable, lowest, highest), spec.min_replicas(),
                                    spec.max_replicas()),
                Stability(current, wanted, stable),
                {"ScalingLimited", "False", "DesiredWithinRange",
                 "the desired count is within the acceptable range"}};
  if (result.replicas < stable) {
    result.limit =
        highest < spec.max_replicas()
            ? Limited("ScaleUpLimit",
                      "the desired replica count is increasing faster than the maximum scale rate")
            : Limited("TooManyReplicas",
                      "the desired replica count is more than the maximum replica count");
  } else if (result.replicas > stable) {
    result.limit =
        lowest > spec.min_replicas()
            ? Limited("ScaleDownLimit",
                      "the desired replica count is decreasing faster than the maximum scale rate")
            : Limited("TooFewReplicas",
                      "the desired replica count is less than the minimum replica count");
  }
  return result;
}

int64_t Damper::Stabilize(const HorizontalPodAutoscalerSpec& spec, int64_t current, int64_t wanted,
                          Uptime now) {
  // So that nothing shrinks just because what was wished for before a restart is forgotten.
  if (wishes_.empty()) wishes_.push_back({now, current});
  const auto& down = spec.behavior().scale_down();
  const Duration up_window = 1s * spec.behavior().scale_up().stabilization_window_seconds();
  const Duration down_window =
      down.has_stabilization_window_seconds() ? 1s * down.stabilization_window_seconds() : 5min;
  int64_t least = wanted;
  int64_t most = wanted;
  for (const auto& [time, replicas] : wishes_) {
    if (time > now - up_window) least = std::min(least, replicas);
    if (time > now - down_window) most = std::max(most, replicas);
  }
  wishes_.push_back({now, wanted});
  return spec.has_behavior() ? std::clamp(current, least, most) : most;
}

int64_t Damper::Reach(const autoscalingv2::HPAScalingRules& rules, int direction, int64_t current,
                      Uptime now) const {
  if (rules.select_policy() == "Disabled") return current;
  std::vector<int64_t> steps;
  for (const autoscalingv2::HPAScalingPolicy& policy : rules.policies()) {
    int64_t start = current;
    for (const auto& [time, change] : changes_) {
      if (time > now - 1s * policy.period_seconds()) start -= change;
    }
    const int64_t allowed =
        policy.type() == "Pods" ? policy.value() : (start * policy.value() + 99) / 100;
    steps.push_back(std::max<int64_t>(allowed - direction * (current - start), 0));
  }
  return current + direction * (rules.select_policy() == "Min" ? std::ranges::min(steps)
                                                               : std::ranges::max(steps));
}

}  // namespace muster
