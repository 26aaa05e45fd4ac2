#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include <compare>
#include <deque>

#include "controller/scheduler/pod_class.h"
#include "store/state/object.h"

namespace muster {

// The pods that have no node. Each is ready to be tried, or parked with the others of its class.
// Since what fails for one of a class fails for all, a change wakes only the first of them, and
// each that is placed wakes the next.
class PodQueue {
 public:
  struct Waiting {
    ObjectPtr pod;
    PodClassPtr pod_class;
  };

  // Adds the pod, or takes its new version. One whose class has changed is ready again.
  void Put(ObjectPtr pod, PodClassPtr pod_class);
  void Erase(std::string_view key);

  // The ready pod of the highest priority, and then the oldest; or nullptr.
  const Waiting* Next() const { return ready_.empty() ? nullptr : ready_.begin()->second; }

  // Parks the pod that Next returns, and notes that it needs a report.
  void ParkNext();

  void WakeIf(absl::FunctionRef<bool(const PodClass&)> could_fit);

  // A report says why a parked pod waits.
  bool has_reports_due() const { return !reports_due_.empty(); }
  void RenewAllReports();
  // Returns nullptr if the pod whose turn it was needs none any more.
  const Waiting* TakeReport();
  void PostponeReport(const Waiting& waiting) { NeedReport(entries_.at(waiting.pod->key)); }

  size_t parked_classes() const { return parked_.size(); }
  size_t size() const { return entries_.size(); }

 private:
  struct Order {
    auto operator<=>(const Order&) const = default;

    int64_t negated_priority;
    int64_t created_seconds;
    Revision first_seen;
  };

  struct Entry : Waiting {
    Order order{};
    bool is_parked = false;
    bool was_woken = false;
    bool needs_report = false;
  };

  using Line = absl::btree_map<Order, Entry*>;

  void Detach(Entry& entry);
  void WakeFirst(const PodClass* pod_class);
  void NeedReport(Entry& entry);

  absl::node_hash_map<std::string, Entry, StringHash, std::equal_to<>> entries_;
  Line ready_;
  absl::flat_hash_map<const PodClass*, Line> parked_;  // No line is empty.
  std::deque<std::string> reports_due_;
};

}  // namespace muster
