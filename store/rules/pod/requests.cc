#include "store/rules/pod/requests.h"

#include <absl/container/btree_map.h>
#include <absl/numeric/int128.h>

#include "store/rules/pod/pod.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

// In thousandths and with room to spare, so that a sum is exact and rounded only once.
using Totals = absl::btree_map<std::string_view, absl::int128>;

constexpr int64_t kAssumedCpuMillis = 100;
constexpr int64_t kAssumedMemoryBytes = 200 << 20;

absl::int128 MillisOf(const util::QuantityEntry& entry) {
  const Quantity amount = Quantity::Of(entry.value().text());
  const int64_t millis = amount.Millis();
  return millis < std::numeric_limits<int64_t>::max() ? millis
                                                      : absl::int128(amount.Units()) * 1000;
}

void Raise(Totals& totals, std::string_view name, absl::int128 amount) {
  absl::int128& total = totals[name];
  total = std::max(total, amount);
}

// While a container is being resized, it holds the larger of what it has and what it wants.
Totals NeedOf(const corev1::Container& container, const Repeated<corev1::ContainerStatus>& statuses,
              RequestRules rules) {
  Totals need;
  for (const auto& entry : container.resources().requests()) need[entry.key()] = MillisOf(entry);
  if (const auto* status = FindBy(statuses, &corev1::ContainerStatus::name, container.name())) {
    for (const auto& entry : status->resources().requests())
      Raise(need, entry.key(), MillisOf(entry));
  }
  if (rules.assumes_minimum) {
    need.try_emplace(kCpu, kAssumedCpuMillis);
    need.try_emplace(kMemory, kAssumedMemoryBytes * 1000);
  }
  return need;
}

}  // namespace

PodRequests RequestsOf(const corev1::Pod& pod, RequestRules rules) {
  Totals running;
  Totals starting;
  for (const corev1::Container& container : pod.spec().init_containers()) {
    for (const auto& [name, need] :
         NeedOf(container, pod.status().init_container_statuses(), rules)) {
      Raise(starting, name, running[name] + need);
      if (IsSidecar(container)) running[name] += need;
    }
  }
  for (const corev1::Container& container : pod.spec().containers()) {
    for (const auto& [name, need] : NeedOf(container, pod.status().container_statuses(), rules))
      running[name] += need;
  }
  for (const auto& [name, need] : starting) Raise(running, name, need);
  if (rules.counts_pod_level) {
    for (const auto& entry : pod.spec().resources().requests())
      running[entry.key()] = MillisOf(entry);
  }
  if (rules.counts_overhead) {
    for (const auto& entry : pod.spec().overhead()) running[entry.key()] += MillisOf(entry);
  }

  PodRequests requests;
  for (const auto& [name, millis] : running) {
    const absl::int128 amount = name == kCpu ? millis : (millis + 999) / 1000;
    requests.push_back({name, static_cast<int64_t>(std::min<absl::int128>(
                                  amount, std::numeric_limits<int64_t>::max()))});
  }
  return requests;
}

int64_t AmountOf(const PodRequests& requests, std::string_view name) {
  const auto* at = std::ranges::find(requests, name, &NamedAmount::name);
  return at != requests.end() ? at->amount : 0;
}

}  // namespace muster
