#include "controller/scheduler/decide/resources.h"

#include <algorithm>
#include <cmath>

#include "store/base/text.h"

namespace muster {
namespace {

using Part = ResourceScoring::Part;
using enum Profile::Strategy;

// Any other is scored only for pods that ask for it.
bool IsAlwaysScored(std::string_view resource) {
  return IsOneOf(resource, {"cpu", "memory", "ephemeral-storage"});
}

// The percentage that would be free, or in use. It is 0 on a node that has none of the resource.
[[gnu::always_inline]] inline Lanes<int32_t> Percentages(const Part& part, size_t first,
                                                         bool of_free) {
  const double* allocatable = &part.column->allocatable[first];
  const double* assumed = &part.column->assumed[first];
  Lanes<int32_t> percentages;  // NOLINT(*-member-init)
  for (size_t i = 0; i < kBlockSlots; ++i) {
    const double used = std::fmin(assumed[i] + part.amount, allocatable[i]);
    percentages[i] = static_cast<int32_t>((of_free ? allocatable[i] - used : used) * 100 /
                                          std::fmax(allocatable[i], 1));
  }
  return percentages;
}

[[gnu::always_inline]] inline Lanes<int32_t> FitScores(const ResourceScoring& scoring,
                                                       size_t first) {
  const Profile& profile = scoring.query.profile;
  const bool is_shaped = profile.strategy == kRequestedToCapacityRatio;
  Lanes<int32_t> sums{};
  Lanes<int32_t> weights{};
  for (const Part& part : scoring.fit) {
    Lanes<int32_t> scores = Percentages(part, first, profile.strategy == kLeastAllocated);
    if (is_shaped) {
      for (int32_t& score : scores) score = profile.score_by_use[score];
    }
    // A shape's zero is left out of the mean.
    const int32_t least_counted = is_shaped ? 1 : 0;
    const double* allocatable = &part.column->allocatable[first];
    for (size_t i = 0; i < kBlockSlots; ++i) {
      const int32_t is_offered = allocatable[i] > 0 ? -1 : 0;
      const int32_t weight = part.weight & is_offered & (scores[i] >= least_counted ? -1 : 0);
      sums[i] += scores[i] * weight;
      weights[i] += weight;
    }
  }
  // These are small enough for a float's quotient to truncate and round as the exact one does.
  const float rounding = is_shaped ? 0.5F : 0;
  for (size_t i = 0; i < kBlockSlots; ++i) {
    sums[i] = static_cast<int32_t>(
        static_cast<float>(sums[i]) / static_cast<float>(std::max(weights[i], 1)) + rounding);
  }
  return sums;
}

// The share that would be in use, or a negative number on a node that has none of the resource.
[[gnu::always_inline]] inline double FractionOf(const Part& part, size_t slot) {
  const double allocatable = part.column->allocatable[slot];
  const double fraction = (part.column->requested[slot] + part.amount) / std::fmax(allocatable, 1);
  return allocatable > 0 ? std::fmin(fraction, 1) : -1;
}

// Of two fractions it is half their distance, which rounds differently from the general formula.
[[gnu::always_inline]] inline double Deviation(double a, double b) { return std::abs(a - b) / 2; }

double Deviation(std::span<const Part> parts, size_t slot) {
  absl::InlinedVector<double, kMaxScoredResources> fractions;
  double sum = 0;
  for (const Part& part : parts) {
    if (const double fraction = FractionOf(part, slot); fraction >= 0)
      sum += fractions.emplace_back(fraction);
  }
  if (fractions.size() < 2) return 0;
  if (fractions.size() == 2) return Deviation(fractions[0], fractions[1]);
  const auto count = static_cast<double>(fractions.size());
  double squares = 0;
  for (const double fraction : fractions)
    squares += (fraction - sum / count) * (fraction - sum / count);
  return std::sqrt(squares / count);
}

[[gnu::always_inline]] inline Lanes<int32_t> BalanceScores(std::span<const Part> parts,
                                                           size_t first) {
  const auto score_of = [](double deviation) {
    return static_cast<int32_t>((1 - deviation) * 100);
  };
  Lanes<int32_t> scores;  // NOLINT(*-member-init)
  if (parts.size() != 2) {
    for (size_t i = 0; i < kBlockSlots; ++i) scores[i] = score_of(Deviation(parts, first + i));
    return scores;
  }
  for (size_t i = 0; i < kBlockSlots; ++i) {
    const double a = FractionOf(parts[0], first + i);
    const double b = FractionOf(parts[1], first + i);
    scores[i] = score_of(std::fmin(a, b) >= 0 ? Deviation(a, b) : 0);
  }
  return scores;
}

}  // namespace

ResourceScoring::ResourceScoring(const Query& query)
    : query(query),
      fit_weight(query.profile.WeightOf(Plugin::kNodeResourcesFit)),
      balance_weight(query.profile.WeightOf(Plugin::kNodeResourcesBalancedAllocation)) {
  const Demand& demand = *query.pod_class.demand;
  Columns& columns = query.fleet.columns();
  for (const auto& [name, weight] : query.profile.scored_resources) {
    const int64_t amount = name == "cpu"      ? demand.assumed_when_placed.cpu_millis
                           : name == "memory" ? demand.assumed_when_placed.memory_bytes
                                              : demand.RequestFor(name);
    if (amount > 0 || IsAlwaysScored(name))
      fit.push_back({&columns.Resource(name), static_cast<double>(amount), weight});
  }
  for (const std::string& name : query.profile.balanced_resources) {
    if (const int64_t amount = demand.RequestFor(name); amount > 0 || IsAlwaysScored(name))
      balance.push_back({&columns.Resource(name), static_cast<double>(amount)});
  }
  if (std::ranges::all_of(balance, [](const Part& part) { return part.amount == 0; }))
    balance_weight = 0;
}

MUSTER_FOR_EACH_VECTOR_WIDTH
void ScoreResources(const ResourceScoring& scoring, size_t first, Totals totals) {
  Lanes<int32_t> verdicts;  // NOLINT(*-member-init)
  std::copy_n(totals.begin(), kBlockSlots, verdicts.begin());
  for (const Need& need : scoring.query.needs) {
    if (need.column == nullptr) continue;
    const int64_t* room = &need.column->room[first];
    for (size_t i = 0; i < kBlockSlots; ++i) verdicts[i] |= room[i] >= need.amount ? 0 : kRejected;
  }
  int32_t common_verdict = kRejected;
  for (const int32_t verdict : verdicts) common_verdict &= verdict;
  if (common_verdict != kRejected) {
    const Lanes<int32_t> fit = FitScores(scoring, first);
    const Lanes<int32_t> balance =
        scoring.balance_weight > 0 ? BalanceScores(scoring.balance, first) : Lanes<int32_t>{};
    for (size_t i = 0; i < kBlockSlots; ++i)
      verdicts[i] |= fit[i] * scoring.fit_weight + balance[i] * scoring.balance_weight;
  }
  std::ranges::copy(verdicts, totals.begin());
}

}  // namespace muster
