#pragma once

#include <string>

#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

inline constexpr std::string_view kGoogleTokenUrl = "https://oauth2.googleapis.com/token";

// The JWT with which a service account, given its key file, asks to read Compute Engine.
absl::StatusOr<std::string> SignAssertion(const Json& account);

}  // namespace muster
