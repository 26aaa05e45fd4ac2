// The loops here have no branches and a fixed length, so that the compiler makes them vectors.
#include "controller/scheduler/block.h"

#include <algorithm>
#include <cmath>

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MUSTER_FOR_EACH_VECTOR_WIDTH \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define MUSTER_FOR_EACH_VECTOR_WIDTH
#endif

namespace muster {
namespace {

constexpr int kEmptinessBits = 16;

// One resource of one node, with the pod added. A node that has none of it is scored without it.
struct Share {
  [[gnu::always_inline]] Share(const Block::Usage& usage, size_t lane, double requested,
                               double assumed) {
    const double allocatable = usage.allocatable[lane];
    const double divisor = allocatable > 0 ? allocatable : 1;
    const double left = allocatable - (usage.assumed[lane] + assumed);
    const double used = (usage.requested[lane] + requested) / divisor;
    weight = allocatable > 0 ? 1 : 0;
    percent_free = static_cast<int32_t>((left > 0 ? left : 0) * 100 / divisor);
    fraction_used = used < 1 ? used : 1;
  }

  double weight;
  int32_t percent_free;
  double fraction_used;
};

}  // namespace

int32_t EmptinessOf(int64_t pods) {
  return static_cast<int32_t>(std::max<int64_t>((1 << kEmptinessBits) - 1 - pods, 1));
}

MUSTER_FOR_EACH_VECTOR_WIDTH
LaneMerit BestLane(const Block& block, const Lanes<uint8_t>& eligible,
                   std::span<const ColumnNeed> needs, const PodClass& pod) {
  Lanes<int32_t> merits;  // NOLINT(*-member-init)
  for (size_t lane = 0; lane < kLanes; ++lane) merits[lane] = eligible[lane];
  for (const auto [column, amount] : needs) {
    const Lanes<int64_t>& room = block.room[column];
    for (size_t lane = 0; lane < kLanes; ++lane) merits[lane] &= room[lane] >= amount ? 1 : 0;
  }
  int32_t is_any_feasible = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) is_any_feasible |= merits[lane];
  if (is_any_feasible == 0) return {};

  const auto cpu_requested = static_cast<double>(pod.requested.cpu_millis);
  const auto memory_requested = static_cast<double>(pod.requested.memory_bytes);
  const auto cpu_assumed = static_cast<double>(pod.assumed_when_placed.cpu_millis);
  const auto memory_assumed = static_cast<double>(pod.assumed_when_placed.memory_bytes);
  const double balance_weight = cpu_requested > 0 || memory_requested > 0 ? 100 : 0;
  int32_t best = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Share cpu(block.cpu, lane, cpu_requested, cpu_assumed);
    const Share memory(block.memory, lane, memory_requested, memory_assumed);
    const double has_both = cpu.weight * memory.weight;
    const auto least_allocated =
        static_cast<int32_t>((cpu.percent_free + memory.percent_free) * (1 - has_both / 2));
    const auto balanced = static_cast<int32_t>(
        (1 - has_both * std::abs(cpu.fraction_used - memory.fraction_used) / 2) * balance_weight);
    merits[lane] *= (least_allocated + balanced) << kEmptinessBits | block.emptiness[lane];
    best = std::max(best, merits[lane]);
  }
  auto first = static_cast<int32_t>(kLanes);
  for (int32_t lane = 0; lane < static_cast<int32_t>(kLanes); ++lane)
    first = std::min(first, merits[lane] == best ? lane : static_cast<int32_t>(kLanes));
  return {best, static_cast<size_t>(first)};
}

}  // namespace muster
