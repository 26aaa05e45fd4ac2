#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "store/base/time.h"
#include "store/state/object.h"

namespace muster {

// Watches, and paged or exact lists, accept any revision that was current this recently.
inline constexpr Duration kWatchWindow = std::chrono::minutes(5);

// Who asked for a change: a user or one of Muster's controllers.
struct Actor {
  std::string name;
  bool is_controller = false;
  bool is_inferred = false;  // From `managedFields`, for a change that was made in another cluster.

  bool IsController(std::string_view controller) const {
    return is_controller && name == controller;
  }
};

enum class EventType : uint8_t { kAdded = 1, kModified, kDeleted };

inline std::string_view NameOf(EventType type) {
  return type == EventType::kAdded      ? "ADDED"
         : type == EventType::kModified ? "MODIFIED"
                                        : "DELETED";
}

// One change to one object.
struct Event {
  Revision revision() const { return object->revision; }

  // The object afterwards, or nullptr if it is gone.
  const Object* after() const { return type == EventType::kDeleted ? nullptr : object.get(); }

  EventType type = EventType::kAdded;
  ObjectPtr object;  // Of a deletion, the object's last state.
  Revision previous_revision = 0;
  ObjectPtr before;  // Set by a commit. An event from the log has only `previous_revision`.
  Moment time;
  Actor actor;
  Revision cause = 0;      // The change to which a controller was responding.
  bool continues = false;  // The next revision belongs to the same transaction.
};

}  // namespace muster
