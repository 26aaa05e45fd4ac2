#include "controller/scheduler/decide/ceilings.h"

#include <cmath>

namespace muster {
namespace {

using Part = ResourceScoring::Part;

// Far more than floats lose on a percentage, so that truncating never gives less than doubles do.
constexpr float kSlack = 0.001F;

[[gnu::always_inline]] inline Lanes<float> PercentInUse(const Part& part, const float* before,
                                                        size_t first) {
  const float* percent_per_unit = &part.column->rough.percent_per_unit[first];
  const auto amount = static_cast<float>(part.amount);
  Lanes<float> percentages;  // NOLINT(*-member-init)
  for (size_t i = 0; i < kBlockSlots; ++i)
    percentages[i] = std::fmin(before[first + i] + amount * percent_per_unit[i], 100.0F);
  return percentages;
}

// A resource that a node lacks is left out of its mean, and here counts as all free.
[[gnu::always_inline]] inline Lanes<int32_t> FitCeilings(std::span<const Part> parts,
                                                         size_t first) {
  Lanes<int32_t> sums{};
  int32_t weights = 0;
  for (const Part& part : parts) {
    const Lanes<float> used = PercentInUse(part, part.column->rough.assumed_percent.data(), first);
    for (size_t i = 0; i < kBlockSlots; ++i)
      sums[i] += static_cast<int32_t>(100 + kSlack - used[i]) * part.weight;
    weights += part.weight;
  }
  const float share = 1 / static_cast<float>(std::max(weights, 1));
  for (int32_t& sum : sums) sum = static_cast<int32_t>(static_cast<float>(sum) * share + kSlack);
  return sums;
}

[[gnu::always_inline]] inline Lanes<int32_t> BalanceCeilings(std::span<const Part> parts,
                                                             size_t first) {
  Lanes<int32_t> scores;  // NOLINT(*-member-init)
  if (parts.size() != 2) {
    scores.fill(100);
    return scores;
  }
  const RoughAmounts& one = parts[0].column->rough;
  const RoughAmounts& other = parts[1].column->rough;
  const Lanes<float> a = PercentInUse(parts[0], one.requested_percent.data(), first);
  const Lanes<float> b = PercentInUse(parts[1], other.requested_percent.data(), first);
  for (size_t i = 0; i < kBlockSlots; ++i) {
    const bool has_both =
        std::fmin(one.percent_per_unit[first + i], other.percent_per_unit[first + i]) > 0;
    scores[i] = static_cast<int32_t>(100 + kSlack - (has_both ? std::abs(a[i] - b[i]) / 2 : 0));
  }
  return scores;
}

}  // namespace

MUSTER_FOR_EACH_VECTOR_WIDTH
std::vector<Merit> Ceilings(const ResourceScoring& scoring, Integers admitted) {
  const Integers pod_counts = scoring.query.fleet.columns().pod_counts();
  std::vector<Merit> ceilings;
  ceilings.reserve(admitted.size() / kBlockSlots);
  for (size_t first = 0; first < admitted.size(); first += kBlockSlots) {
    Lanes<int32_t> totals;  // NOLINT(*-member-init)
    for (size_t i = 0; i < kBlockSlots; ++i) totals[i] = admitted[first + i];
    for (const Need& need : scoring.query.needs) {
      if (need.column == nullptr) continue;
      // Rounding keeps the order, so no node that has the room is rejected.
      const float* room = &need.column->rough.room[first];
      const auto amount = static_cast<float>(need.amount);
      for (size_t i = 0; i < kBlockSlots; ++i) totals[i] |= room[i] >= amount ? 0 : kRejected;
    }
    const Lanes<int32_t> fit = FitCeilings(scoring.fit, first);
    const Lanes<int32_t> balance = BalanceCeilings(scoring.balance, first);
    int32_t best = kRejected;
    for (size_t i = 0; i < kBlockSlots; ++i) {
      totals[i] |= fit[i] * scoring.fit_weight + balance[i] * scoring.balance_weight;
      best = std::max(best, totals[i]);
    }
    if (best == kRejected) continue;
    uint32_t fewest = ~uint32_t{0};
    for (size_t i = 0; i < kBlockSlots; ++i) {
      const uint32_t pods = pod_counts[first + i] | -static_cast<int32_t>(totals[i] != best);
      fewest = std::min(fewest, pods);
    }
    ceilings.push_back({best, -static_cast<int32_t>(fewest), -static_cast<int32_t>(first)});
  }
  return ceilings;
}

}  // namespace muster
