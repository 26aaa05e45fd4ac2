#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/engine/controller.h"

namespace muster {

// Writes the Events that `kubectl describe` shows.
class EventRecorder {
 public:
  struct Note {
    bool is_warning = false;
    std::string_view action;
    std::string_view reason;
    std::string_view message;
    std::string_view component;  // If it is not the recorder's own.
  };

  // `component` must be a constant.
  explicit EventRecorder(std::string_view component) : component_(component) {}

  // An Event that cannot be written, say in a namespace that is being deleted, is dropped.
  void Record(const Object& about, const Note& note, Cluster& cluster);

  // For a Plan. Returns nothing if `state` has an Event that says the same of the same object.
  std::optional<Request> RequestIfNew(const Object& about, const Note& note, const State& state,
                                      WallTime now);

 private:
  Request RequestFor(const Object& about, const Note& note, WallTime now);

  std::string_view component_;
  int64_t last_stamp_ = 0;
};

}  // namespace muster
