#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/string_map.h"
#include "store/engine/controller.h"

namespace muster {

namespace corev1 {
class Event;
}

// What an Event says.
struct Remark {
  bool is_warning = false;
  std::string reason;
  std::string message;
};

// Writes the Events that `kubectl describe` shows. One that cannot be written, say in a namespace
// that is being deleted, is dropped.
class EventRecorder {
 public:
  // `component` must be a constant.
  explicit EventRecorder(std::string_view component) : component_(component) {}

  // Counts a repeat in the Event that it repeats, and combines those of one reason from the tenth
  // on. An object gets 25, and then one every five minutes.
  void Record(const Object& about, const Remark& remark, Cluster& cluster);

  // For a Plan. Returns nothing if `state` has an Event that says the same of the same object.
  std::optional<Request> RequestIfNew(const Object& about, const Remark& remark, const State& state,
                                      WallTime now);

 private:
  struct Told {
    std::string reason;
    size_t message_hash = 0;  // 0 if it combines several.
    int64_t stamp = 0;        // In its name.
  };
  struct Subject {
    Uptime paid_until = Uptime::min();
    std::vector<Told> told;
  };

  Subject& SubjectOf(const Object& about);
  corev1::Event& Classic(const Object& about, const Remark& remark, int64_t stamp,
                         WallTime now) const;

  std::string_view component_;
  StringMap<Subject> subjects_;  // By uid.
  StringMap<Subject> older_subjects_;
};

// Writes an Event in the form of events.k8s.io, which the scheduler uses, and without any limit.
void RecordAction(const Object& about, const Remark& remark, std::string_view action,
                  std::string_view component, Cluster& cluster);

}  // namespace muster
