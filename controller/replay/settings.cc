#include "controller/replay/settings.h"

#include "controller/scheduler/model/fleet.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/settings.h"

namespace muster {

SchedulerSettings SchedulerSettings::Of(const Object* settings) {
  if (settings == nullptr) return {.rules = kSchedulerRules};
  const auto parsed = Parse<internal::Settings>(settings->bytes);
  return {parsed.scheduler_rules(), parsed.scheduler_config()};
}

ObjectPtr SchedulerSettings::ObjectFor(const std::string& policy) {
  internal::Settings settings;
  settings.set_scheduler_config(policy);
  return std::make_shared<Object>(std::string(kSettingsKey), settings.SerializeAsString());
}

}  // namespace muster
