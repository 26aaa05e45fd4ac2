#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/node_hash_map.h>

#include <compare>
#include <deque>

#include "controller/scheduler/decide/decider.h"
#include "store/base/time.h"

namespace muster {

// The pods that have no node. Each is ready to be tried, or parked in a line with the others for
// which the answer is the same. So only the first of a line is ever woken, and each that gets on
// wakes the next.
class PodQueue {
 private:
  struct Order {
    auto operator<=>(const Order&) const = default;

    int64_t negated_priority;
    WallTime created;
    Revision first_seen;
  };

  struct Entry {
    ClassifiedPod pod;
    Order order{};
    std::string line;  // In which it is parked, or from which it was woken.
    bool is_parked = false;
    bool needs_report = false;
  };

 public:
  // Lines stand by priority, and then in the order in which they were formed.
  using Position = std::pair<int64_t, uint64_t>;

  struct Line {
    const ClassifiedPod& first() const { return pods.begin()->second->pod; }

    std::string name;
    Position position;
    Interests interests;
    absl::btree_map<Order, Entry*> pods;  // Never empty.
  };

  // Pods share a line if the decision for one is that for all.
  static std::string LineFor(const ClassifiedPod& pod, const Decision& decision);

  // Adds the pod, or takes its new version. It is ready again if its class or nomination is new.
  void Put(const ClassifiedPod& pod);
  void Erase(std::string_view key);
  bool Has(std::string_view key) const { return entries_.contains(key); }

  // The ready pod of the highest priority, and then the oldest; or nullptr.
  const ClassifiedPod* Next() const {
    return ready_.empty() ? nullptr : &ready_.begin()->second->pod;
  }

  void Park(std::string_view key, const std::string& line, Interests interests);
  void SetInterests(std::string_view line, Interests interests);
  void WakeFirst(std::string_view line);

  // Returns nullptr after the last.
  const Line* LineAfter(Position position) const;
  // Whether any line could gain.
  bool CaresFor(const Relief& relief) const;

  // A report says why a parked pod waits.
  bool has_reports_due() const { return !reports_due_.empty(); }
  void RenewAllReports();
  // Returns no line if the pod whose turn it was needs none any more.
  std::pair<ClassifiedPod, std::string> TakeReport();
  void RequestReport(std::string_view key) { NeedReport(entries_.find(key)->second); }

  bool has_parked() const { return !lines_.empty(); }
  size_t size() const { return entries_.size(); }

 private:
  template <typename Value>
  using StableMap = absl::node_hash_map<std::string, Value, StringHash, std::equal_to<>>;

  void Detach(Entry& entry);
  void NeedReport(Entry& entry);

  StableMap<Entry> entries_;
  absl::btree_map<Order, Entry*> ready_;
  StableMap<Line> lines_;
  absl::btree_map<Position, const Line*> positions_;
  uint64_t lines_formed_ = 0;
  int64_t lines_minding_neighbours_ = 0;
  std::deque<std::string> reports_due_;
};

}  // namespace muster
