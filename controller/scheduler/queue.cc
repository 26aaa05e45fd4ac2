#include "controller/scheduler/queue.h"

#include "store/schema/proto/core_v1.pb.h"

namespace muster {

void PodQueue::Put(ObjectPtr pod, PodClassPtr pod_class) {
  const auto [at, is_new] = entries_.try_emplace(pod->key);
  Entry& entry = at->second;
  if (is_new) {
    const WireField priority = FindField(BytesAt(pod->bytes, {corev1::Pod::kSpecFieldNumber}),
                                         corev1::PodSpec::kPriorityFieldNumber);
    const WireField created = FindField(
        BytesAt(pod->metadata().bytes(), {metav1::ObjectMeta::kCreationTimestampFieldNumber}),
        metav1::Time::kSecondsFieldNumber);
    entry.order = {-static_cast<int64_t>(priority.integer), static_cast<int64_t>(created.integer),
                   pod->revision};
  }
  entry.pod = std::move(pod);
  if (entry.pod_class == pod_class) return;
  if (!is_new) Detach(entry);
  entry.pod_class = std::move(pod_class);
  ready_.emplace(entry.order, &entry);
}

void PodQueue::Erase(std::string_view key) {
  const auto at = entries_.find(key);
  if (at == entries_.end()) return;
  Detach(at->second);
  entries_.erase(at);
}

void PodQueue::ParkNext() {
  Entry& entry = *ready_.extract(ready_.begin()).mapped();
  entry.is_parked = true;
  entry.was_woken = false;
  parked_[entry.pod_class.get()].emplace(entry.order, &entry);
  NeedReport(entry);
}

void PodQueue::WakeIf(absl::FunctionRef<bool(const PodClass&)> could_fit) {
  std::vector<const PodClass*> woken;
  for (const auto& [pod_class, line] : parked_) {
    if (could_fit(*pod_class)) woken.push_back(pod_class);
  }
  for (const PodClass* pod_class : woken) WakeFirst(pod_class);
}

void PodQueue::RenewAllReports() {
  Line all;  // So that the order of writes does not follow that of addresses.
  for (const auto& [pod_class, line] : parked_) all.insert(line.begin(), line.end());
  for (const auto& [order, entry] : all) NeedReport(*entry);
}

const PodQueue::Waiting* PodQueue::TakeReport() {
  const auto at = entries_.find(reports_due_.front());
  reports_due_.pop_front();
  return at != entries_.end() && std::exchange(at->second.needs_report, false) &&
                 at->second.is_parked
             ? &at->second
             : nullptr;
}

void PodQueue::Detach(Entry& entry) {
  if (std::exchange(entry.is_parked, false)) {
    const auto line = parked_.find(entry.pod_class.get());
    line->second.erase(entry.order);
    if (line->second.empty()) parked_.erase(line);
    return;
  }
  ready_.erase(entry.order);
  if (std::exchange(entry.was_woken, false)) WakeFirst(entry.pod_class.get());
}

void PodQueue::WakeFirst(const PodClass* pod_class) {
  const auto line = parked_.find(pod_class);
  if (line == parked_.end()) return;
  Entry& entry = *line->second.begin()->second;
  Detach(entry);
  entry.was_woken = true;
  ready_.emplace(entry.order, &entry);
}

void PodQueue::NeedReport(Entry& entry) {
  if (!std::exchange(entry.needs_report, true)) reports_due_.push_back(entry.pod->key);
}

}  // namespace muster
