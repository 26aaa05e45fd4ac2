#pragma once

#include <string>

#include "store/state/object.h"

namespace muster {

// What the log's Settings say of the decisions that follow them.
struct SchedulerSettings {
  // Without Settings, these are the default policy and this program's rules.
  static SchedulerSettings Of(const Object* settings);

  // Settings that hold nothing but the policy.
  static ObjectPtr ObjectFor(const std::string& policy);

  int rules = 0;
  std::string policy;
};

}  // namespace muster
