#pragma once

#include <string_view>

namespace muster {

// Of the one internal::Settings: what the data folder remembers of its flags.
inline constexpr std::string_view kSettingsKey = "settings.muster//cluster";

}  // namespace muster
