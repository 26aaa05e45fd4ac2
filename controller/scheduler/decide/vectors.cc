#include "controller/scheduler/decide/vectors.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace muster {
namespace {

constexpr int32_t kLargest = std::numeric_limits<int32_t>::max();

struct Bounds {
  double least;
  double most;
};

MUSTER_FOR_EACH_VECTOR_WIDTH
Bounds BoundsOf(std::span<const double> raw, Integers totals) {
  constexpr double kFar = std::numeric_limits<double>::max();
  double least = kFar;
  double most = -kFar;
  for (size_t i = 0; i < raw.size(); ++i) {
    const double value = raw[i];
    least = std::fmin(least, totals[i] != kRejected ? value : kFar);
    most = std::fmax(most, totals[i] != kRejected ? value : -kFar);
  }
  return {least, most};
}

// A quotient of whole doubles below 2^46, truncated, is that of the integers.
MUSTER_FOR_EACH_VECTOR_WIDTH
void ApplyScale(std::span<const double> raw, Integers totals, Scale scale, Bounds bounds,
                std::span<int32_t> scores) {
  const auto fill = [&](auto score_of) __attribute__((always_inline)) {
    for (size_t i = 0; i < raw.size(); ++i) {
      const double score = score_of(raw[i]);
      scores[i] = static_cast<int32_t>(totals[i] != kRejected ? score : 0);
    }
  };
  const auto rounded = [](double value) { return std::floor(value + 0.5); };
  const bool rounds = scale == Scale::kRoundedMostToLeast;
  const double least = rounds ? rounded(bounds.least) : bounds.least;
  const double most = rounds ? rounded(bounds.most) : bounds.most;
  const double divisor = most > 0 ? most : 1;
  const double span = most > least ? most - least : 1;
  switch (scale) {
    case Scale::kShareOfMost:
      return fill([=](double value) { return value * 100 / divisor; });
    case Scale::kShortOfMost:
      return fill([=](double value) { return 100 - std::floor(value * 100 / divisor); });
    case Scale::kLeastToMost:
      return fill([=](double value) { return 100 * ((value - least) / span); });
    case Scale::kRoundedMostToLeast:
      return fill([=](double value) { return 100 * (divisor + least - rounded(value)) / divisor; });
  }
}

}  // namespace

MUSTER_FOR_EACH_VECTOR_WIDTH
void Admit(Totals totals, std::span<const Reasons> reasons, Reasons fatal) {
  for (size_t i = 0; i < totals.size(); ++i)
    totals[i] = reasons[i].Among(fatal).empty() ? 0 : kRejected;
}

MUSTER_FOR_EACH_VECTOR_WIDTH
void KeepLabelled(Totals totals, Integers domains) {
  for (size_t i = 0; i < totals.size(); ++i) totals[i] |= domains[i] != 0 ? 0 : kRejected;
}

MUSTER_FOR_EACH_VECTOR_WIDTH
void KeepWithin(Totals totals, Integers domains, Integers counts, int32_t least, int32_t most) {
#pragma GCC ivdep
  for (size_t i = 0; i < totals.size(); ++i) {
    const int32_t count = counts[domains[i]];
    totals[i] |= count >= least && count <= most ? 0 : kRejected;
  }
}

MUSTER_FOR_EACH_VECTOR_WIDTH
size_t CountAdmitted(Integers totals) {
  int32_t count = 0;
  for (const int32_t total : totals) count += total != kRejected ? 1 : 0;
  return count;
}

MUSTER_FOR_EACH_VECTOR_WIDTH
void AddByDomain(std::span<double> raw, Integers domains, std::span<const double> values) {
#pragma GCC ivdep
  for (size_t i = 0; i < raw.size(); ++i) raw[i] += values[domains[i]];
}

MUSTER_FOR_EACH_VECTOR_WIDTH
void Stretch(std::span<double> values, double factor, double offset) {
  for (double& value : values) value = value * factor + offset;
}

Scores Scaled(std::span<const double> raw, Integers totals, Scale scale) {
  Scores scores(raw.size());
  const Bounds bounds = BoundsOf(raw, totals);
  if (bounds.least <= bounds.most) ApplyScale(raw, totals, scale, bounds, scores);
  return scores;
}

MUSTER_FOR_EACH_VECTOR_WIDTH
void AddScores(Totals totals, Integers scores, int32_t weight) {
  for (size_t i = 0; i < totals.size(); ++i) {
    const int32_t points = scores[i] * weight;
    totals[i] += totals[i] != kRejected ? points : 0;
  }
}

MUSTER_FOR_EACH_VECTOR_WIDTH
Merit BestOf(Integers totals, Integers pod_counts, size_t first) {
  const auto size = static_cast<int32_t>(totals.size());
  int32_t best = kRejected;
  for (const int32_t total : totals) best = std::max(best, total);
  if (best == kRejected) return {};
  const auto pods_if_best = [&](int32_t i) {
    return pod_counts[i] | (totals[i] == best ? 0 : kLargest);
  };
  int32_t fewest = kLargest;
  for (int32_t i = 0; i < size; ++i) fewest = std::min(fewest, pods_if_best(i));
  int32_t index = kLargest;
  for (int32_t i = 0; i < size; ++i)
    index = std::min(index, i | (pods_if_best(i) == fewest ? 0 : kLargest));
  return {best, -fewest, -(static_cast<int32_t>(first) + index)};
}

}  // namespace muster
