#include "controller/replay/stretch.h"

#include "controller/scheduler/model/fleet.h"
#include "store/base/text.h"

namespace muster {

absl::StatusOr<int64_t> ScanStretch(const Log& log, const State& present, Revision after,
                                    Revision last, absl::FunctionRef<void(const Event&)> visit) {
  if (after > 0) {
    ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects, log.ObjectsAt(after, Fleet::Reads, present));
    ASSIGN_OR_RETURN(const std::optional<Event> next, log.Next(after));
    std::ranges::sort(objects, {}, &Object::revision);
    for (const ObjectPtr& object : objects)
      visit({.object = object, .time = next ? next->time : Moment()});
  }
  int64_t events = 0;
  RETURN_IF_ERROR(log.Scan(after, last, SecretValues::kHidden, [&](const Event& event) {
    ++events;
    if (Fleet::Reads(Cut(event.object->key, '/').first)) visit(event);
    return true;
  }));
  return events;
}

}  // namespace muster
