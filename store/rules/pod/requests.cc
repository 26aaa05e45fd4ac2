#include "store/rules/pod/requests.h"

#include "store/rules/pod/pod.h"
#include "store/rules/pod/totals.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

// Picks the requests or the limits.
using Side = const ResourceList& (corev1::ResourceRequirements::*)() const;

constexpr int64_t kAssumedCpuMillis = 100;
constexpr int64_t kAssumedMemoryBytes = 200 << 20;

void Raise(PodTotals& totals, std::string_view name, Millis amount) {
  Millis& total = totals[name];
  total = std::max(total, amount);
}

// What the kubelet says that containers have, by their names.
using Holdings = absl::btree_map<std::string_view, const ResourceList*>;

Holdings HoldingsIn(const Repeated<corev1::ContainerStatus>& statuses, Side side) {
  Holdings holdings;
  for (const corev1::ContainerStatus& status : statuses) {
    if (const ResourceList& held = (status.resources().*side)(); !held.empty())
      holdings.emplace(status.name(), &held);
  }
  return holdings;
}

// While a container is being resized, it holds the larger of what it has and what it wants.
PodTotals NeedOf(const corev1::Container& container, const Holdings& holdings, Side side,
                 RequestRules rules) {
  PodTotals need;
  for (const auto& entry : (container.resources().*side)())
    need[entry.key()] = MillisOf(entry.value());
  if (const auto held = holdings.find(container.name()); held != holdings.end()) {
    for (const auto& entry : *held->second) Raise(need, entry.key(), MillisOf(entry.value()));
  }
  if (rules.assumes_minimum) {
    need.try_emplace(kCpu, kAssumedCpuMillis);
    need.try_emplace(kMemory, kAssumedMemoryBytes * 1000);
  }
  return need;
}

PodTotals TotalsOf(const corev1::Pod& pod, Side side, RequestRules rules) {
  PodTotals running;
  PodTotals starting;
  const Holdings of_init = HoldingsIn(pod.status().init_container_statuses(), side);
  const Holdings of_main = HoldingsIn(pod.status().container_statuses(), side);
  for (const corev1::Container& container : pod.spec().init_containers()) {
    for (const auto& [name, need] : NeedOf(container, of_init, side, rules)) {
      Raise(starting, name, running[name] + need);
      if (IsSidecar(container)) running[name] += need;
    }
  }
  for (const corev1::Container& container : pod.spec().containers()) {
    for (const auto& [name, need] : NeedOf(container, of_main, side, rules)) running[name] += need;
  }
  for (const auto& [name, need] : starting) Raise(running, name, need);
  if (rules.counts_pod_level) {
    for (const auto& entry : (pod.spec().resources().*side)())
      running[entry.key()] = MillisOf(entry.value());
  }
  return running;
}

}  // namespace

PodTotals RequestTotalsOf(const corev1::Pod& pod, RequestRules rules) {
  PodTotals totals = TotalsOf(pod, &corev1::ResourceRequirements::requests, rules);
  if (!rules.counts_overhead) return totals;
  for (const auto& entry : pod.spec().overhead()) totals[entry.key()] += MillisOf(entry.value());
  return totals;
}

PodTotals LimitTotalsOf(const corev1::Pod& pod, RequestRules rules) {
  PodTotals totals = TotalsOf(pod, &corev1::ResourceRequirements::limits, rules);
  if (!rules.counts_overhead) return totals;
  // Overhead does not put a limit on what has none.
  for (const auto& entry : pod.spec().overhead()) {
    if (const auto at = totals.find(entry.key()); at != totals.end() && at->second > 0)
      at->second += MillisOf(entry.value());
  }
  return totals;
}

PodRequests RequestsOf(const corev1::Pod& pod, RequestRules rules) {
  PodRequests requests;
  for (const auto& [name, millis] : RequestTotalsOf(pod, rules))
    requests.push_back({name, Saturated(name == kCpu ? millis : (millis + 999) / 1000)});
  return requests;
}

int64_t AmountOf(const PodRequests& requests, std::string_view name) {
  const auto* at = std::ranges::find(requests, name, &NamedAmount::name);
  return at != requests.end() ? at->amount : 0;
}

}  // namespace muster
