#include "controller/scheduler/queue.h"

#include "controller/scheduler/model/pod_fields.h"
#include "store/base/text.h"
#include "store/state/metadata_fields.h"

namespace muster {

std::string PodQueue::LineFor(const ClassifiedPod& pod, const Decision& decision) {
  if (decision.is_for_gang)
    return Concat(pod.pod_class->gang, " ", pod.pod_class->scheduler_name());
  return NominatedNodeOf(*pod.object).empty() ? std::to_string(pod.pod_class->id) : pod.object->key;
}

void PodQueue::Put(const ClassifiedPod& pod) {
  const auto [at, is_new] = entries_.try_emplace(pod.object->key);
  Entry& entry = at->second;
  const ClassifiedPod before = std::exchange(entry.pod, pod);
  if (is_new) {
    entry.order = {-int64_t{pod.pod_class->priority}, CreationOf(*pod.object),
                   pod.object->revision};
  } else if (before.pod_class != pod.pod_class ||
             NominatedNodeOf(*before.object) != NominatedNodeOf(*pod.object)) {
    Detach(entry);
  } else {
    return;
  }
  ready_.emplace(entry.order, &entry);
}

void PodQueue::Erase(std::string_view key) {
  const auto at = entries_.find(key);
  if (at == entries_.end()) return;
  Detach(at->second);
  entries_.erase(at);
}

void PodQueue::Park(std::string_view key, const std::string& line, Interests interests) {
  Entry& entry = entries_.find(key)->second;
  if (!entry.is_parked && entry.line == line) entry.line.clear();  // It wakes nobody, then.
  if (!entry.is_parked || entry.line != line) {
    Detach(entry);
    entry.line = line;
    entry.is_parked = true;
    const auto [at, is_new] = lines_.try_emplace(line);
    if (is_new) {
      at->second = {line, {entry.order.negated_priority, ++lines_formed_}};
      positions_[at->second.position] = &at->second;
    }
    at->second.pods.emplace(entry.order, &entry);
  }
  SetInterests(line, interests);
}

void PodQueue::SetInterests(std::string_view line, Interests interests) {
  const Interests before = std::exchange(lines_.find(line)->second.interests, interests);
  lines_minding_neighbours_ += (interests.neighbours ? 1 : 0) - (before.neighbours ? 1 : 0);
}

void PodQueue::WakeFirst(std::string_view line) {
  const auto at = lines_.find(line);
  if (at == lines_.end()) return;
  Entry& entry = *at->second.pods.begin()->second;
  std::string name = entry.line;
  Detach(entry);
  entry.line = std::move(name);
  ready_.emplace(entry.order, &entry);
}

const PodQueue::Line* PodQueue::LineAfter(Position position) const {
  const auto at = positions_.upper_bound(position);
  return at != positions_.end() ? at->second : nullptr;
}

bool PodQueue::CaresFor(const Relief& relief) const {
  return has_parked() && (!relief.node.empty() || relief.storage || relief.everything ||
                          (relief.neighbours && lines_minding_neighbours_ > 0));
}

void PodQueue::RenewAllReports() {
  for (const auto& [position, line] : positions_) {
    for (const auto& [order, entry] : line->pods) NeedReport(*entry);
  }
}

std::pair<ClassifiedPod, std::string> PodQueue::TakeReport() {
  const auto at = entries_.find(reports_due_.front());
  reports_due_.pop_front();
  if (at == entries_.end() || !std::exchange(at->second.needs_report, false) ||
      !at->second.is_parked)
    return {};
  return {at->second.pod, at->second.line};
}

void PodQueue::Detach(Entry& entry) {
  const std::string line = std::exchange(entry.line, {});
  if (!std::exchange(entry.is_parked, false)) {
    ready_.erase(entry.order);
    if (!line.empty()) WakeFirst(line);
    return;
  }
  const auto at = lines_.find(line);
  at->second.pods.erase(entry.order);
  if (!at->second.pods.empty()) return;
  SetInterests(line, {});
  positions_.erase(at->second.position);
  lines_.erase(at);
}

void PodQueue::NeedReport(Entry& entry) {
  if (!std::exchange(entry.needs_report, true)) reports_due_.push_back(entry.pod.object->key);
}

}  // namespace muster
