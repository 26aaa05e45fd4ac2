// A profile's `plugins`: which ones filter, which score, and with what weight.
#pragma once

#include "controller/scheduler/policy/policy.h"
#include "controller/scheduler/policy/setting.h"

namespace muster {

// Sets `switched_off` and `weights`. Returns the one spelling that all `plugins` with that effect
// share, which is null for the default.
Json ReadPluginSets(const Setting& plugins, Profile& profile);

// Refuses a name that is no plugin of Muster's.
void CheckPluginName(const Setting& name);

}  // namespace muster
