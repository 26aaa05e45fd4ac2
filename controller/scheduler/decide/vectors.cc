#include "controller/scheduler/decide/vectors.h"

#include <algorithm>
#include <cmath>

// Without this promise the compiler would not gather.
#ifdef __clang__
#define MUSTER_NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#else
#define MUSTER_NO_OVERLAP _Pragma("GCC ivdep")
#endif

namespace muster {
namespace {

struct Bounds {
  double least;
  double most;
};

MUSTER_FOR_EACH_VECTOR_WIDTH
Bounds BoundsOf(std::span<const double> raw, Integers totals) {
  // Far beyond any raw value. Adding it needs no branch, as a choice would.
  constexpr double kFar = 1e300;
  double least = kFar;
  double most = -kFar;
  for (size_t i = 0; i < raw.size(); ++i) {
    const double handicap = kFar * std::min(totals[i], 0);
    least = std::min(least, raw[i] - handicap);
    most = std::max(most, raw[i] + handicap);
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
  MUSTER_NO_OVERLAP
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
  MUSTER_NO_OVERLAP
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
  int32_t best = kRejected;
  for (const int32_t total : totals) best = std::max(best, total);
  if (best == kRejected) return {};
  // A node that is out of the running has all bits set.
  const auto unless = [](bool is_out, uint32_t value) __attribute__((always_inline)) {
    return value | -static_cast<uint32_t>(is_out);
  };
  const auto size = static_cast<int32_t>(totals.size());
  uint32_t fewest = ~uint32_t{0};
  for (int32_t i = 0; i < size; ++i)
    fewest = std::min(fewest, unless(totals[i] != best, pod_counts[i]));
  uint32_t oldest = ~uint32_t{0};
  for (int32_t i = 0; i < size; ++i)
    oldest = std::min(oldest, unless(unless(totals[i] != best, pod_counts[i]) != fewest, i));
  return {best, -static_cast<int32_t>(fewest), -static_cast<int32_t>(first + oldest)};
}

}  // namespace muster
