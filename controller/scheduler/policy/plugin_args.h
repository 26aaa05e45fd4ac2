// A profile's `pluginConfig`: the arguments of each plugin.
#pragma once

#include "controller/scheduler/policy/policy.h"
#include "controller/scheduler/policy/setting.h"

namespace muster {

inline constexpr std::string_view kSchedulerConfigVersion = "kubescheduler.config.k8s.io/v1";

// Sets the arguments in a profile that has the default ones. Returns `plugin_config` sorted, and
// without defaults or what changes no decision; null if nothing is left.
Json ReadPluginArgs(const Setting& plugin_config, Profile& profile);

}  // namespace muster
