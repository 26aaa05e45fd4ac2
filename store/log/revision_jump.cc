#include "store/log/revision_jump.h"

#include "store/rules/catalog.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/settings.h"

namespace muster {

absl::Status JumpRevisions(Log& log, Log::Recovered& recovered, WallTime now) {
  constexpr WallTime kEarliest = std::chrono::sys_days(std::chrono::year(2025) / 1 / 1);
  const Revision revision = now.time_since_epoch().count();
  if (now < kEarliest || revision <= recovered.state.revision()) {
    return Failure("new revisions are taken from the clock, but it says {}; set it first",
                   FormatSeconds(now));
  }
  const std::string key(kSettingsKey);
  const ObjectPtr settings = recovered.state.Find(key);
  internal::Settings defaults;
  defaults.mutable_metadata()->set_name("cluster");
  const Event event{
      .type = settings != nullptr ? EventType::kModified : EventType::kAdded,
      .object = std::make_shared<Object>(
          key, settings != nullptr ? settings->bytes : defaults.SerializeAsString(), revision),
      .previous_revision = settings != nullptr ? settings->revision : 0,
      .time = {now, recovered.uptime + kForgettableAge},
      .actor = {"restore", true},
  };
  RETURN_IF_ERROR(log.Append({&event, 1}));
  recovered.state.Apply(event);
  recovered.uptime = event.time.uptime;
  recovered.checkpoint = revision;
  return log.WriteCheckpoint(recovered.state);
}

}  // namespace muster
