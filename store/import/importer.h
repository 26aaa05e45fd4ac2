#pragma once

#include <optional>

#include "store/base/string_map.h"
#include "store/import/log_builder.h"
#include "store/import/renumbering.h"
#include "store/value/json.h"

namespace muster {

// Turns event lines and watch events, from anywhere, into a log that is whole in itself: each life
// of an object starts with its creation, after that of its namespace and a description of its kind.
// Nothing is admitted or validated. docs/history.md has the rules.
class Importer {
 public:
  struct Counts {
    int64_t imported = 0;
    int64_t supplied = 0;     // Events that the lines took for granted.
    int64_t passed_over = 0;  // Bookmarks, a watch's errors, and repeats.
  };

  // `log` must be empty, and outlive this object. `now` is for events that tell no time.
  Importer(Log& log, WallTime now) : builder_(log), now_(now) {}

  // After a failure the log is of no use.
  absl::Status Add(Json line);
  absl::Status Finish() { return builder_.Finish(); }

  const Counts& counts() const { return counts_; }
  const State& state() const { return builder_.state(); }

 private:
  absl::StatusOr<Moment> Advance(const Json& line, EventType type);
  absl::StatusOr<Object> Completed(Json given, WallTime time) const;
  absl::Status Supply(EventType type, Object object, Moment time);
  absl::Status Place(const Json& line, Event event, Object object);

  LogBuilder builder_;
  const WallTime now_;
  Renumbering renumbering_;
  StringSet stand_ins_;  // The keys of supplied namespaces, until a line brings the real one.
  Counts counts_;
  std::optional<Moment> latest_;
  Revision continued_by_ = 0;  // The file's revision that would join the last event's transaction.
};

}  // namespace muster
