#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "controller/scheduler/decide/decider.h"
#include "store/state/state.h"

namespace muster {

// A copy of a cluster, with the real scheduler on it. A plan changes it only in drafts.
class Site {
 public:
  // The `Key::resource` of every kind that a plan reads.
  static bool Reads(std::string_view resource);

  // Victims of a preemption count as gone, since their room is spoken for.
  explicit Site(State state);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;

  // Adds or replaces an object for good, such as one that is yet to be applied.
  void Put(const ObjectPtr& object);

  // Notes whatever cannot be modelled about a pod that is to be placed.
  void NoteLimitsFor(const ClassifiedPod& pod);
  // Does that too.
  ClassifiedPod Classify(const ObjectPtr& pod);

  // What users must know about how far the answer can be trusted.
  void Note(std::string sentence) { notes_.insert(std::move(sentence)); }
  const std::set<std::string>& notes() const { return notes_; }

  const State& state() const { return state_; }
  Fleet& fleet() { return fleet_; }
  Decider& decider() { return decider_; }

  // Hears what long work is being done, many times a second.
  std::function<void(std::string_view doing, size_t done, size_t of)> progress =
      [](std::string_view, size_t, size_t) {};

 private:
  State state_;
  Fleet fleet_;
  Decider decider_{fleet_};
  absl::flat_hash_set<uint64_t> noted_constraints_;
  std::set<std::string> notes_;
};

// "namespace/name".
inline std::string NameOf(const ClassifiedPod& pod) {
  return pod.object->key.substr(pod.object->key.find('/') + 1);
}

}  // namespace muster
