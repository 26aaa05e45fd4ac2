// Passes over one value for each slot. `totals` holds a node's score so far, or kRejected.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "controller/scheduler/model/reason.h"

// The loops have no branches, so that the compiler makes them vectors of each width.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MUSTER_FOR_EACH_VECTOR_WIDTH \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define MUSTER_FOR_EACH_VECTOR_WIDTH
#endif

namespace muster {

inline constexpr int32_t kRejected = -1;

using Totals = std::span<int32_t>;
using Integers = std::span<const int32_t>;
using Scores = std::vector<int32_t>;  // From 0 to 100.

// The greater is the better node.
struct Merit {
  auto operator<=>(const Merit&) const = default;

  size_t slot() const { return -seniority; }

  int32_t total = kRejected;
  int32_t emptiness = 0;
  int32_t seniority = 0;
};

// Sets each total to 0, or rejects the node if it has one of the `fatal` reasons.
void Admit(Totals totals, std::span<const Reasons> reasons, Reasons fatal);

// These reject the nodes that are in no domain, or in one whose count is out of range.
void KeepLabelled(Totals totals, Integers domains);
void KeepWithin(Totals totals, Integers domains, Integers counts, int32_t least, int32_t most);

size_t CountAdmitted(Integers totals);

// Adds to each of `raw` the value of its domain.
void AddByDomain(std::span<double> raw, Integers domains, std::span<const double> values);

// Replaces each of `values` with `value * factor + offset`.
void Stretch(std::span<double> values, double factor, double offset);

// The ways in which plugins turn raw values into scores, by the least and most among the admitted.
enum class Scale : uint8_t {
  kShareOfMost,
  kShortOfMost,
  kLeastToMost,
  kRoundedMostToLeast,
};

// A node that is not admitted scores 0.
Scores Scaled(std::span<const double> raw, Integers totals, Scale scale);

void AddScores(Totals totals, Integers scores, int32_t weight);

// `first` is the slot at which the two spans start.
Merit BestOf(Integers totals, Integers pod_counts, size_t first = 0);

}  // namespace muster
