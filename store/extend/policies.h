#pragma once

#include "store/extend/attempt.h"

namespace muster {

inline constexpr std::string_view kPolicyBindings =
    "validatingadmissionpolicybindings.admissionregistration.k8s.io";

// Applies each ValidatingAdmissionPolicy that is bound and matches.
absl::Status ApplyPolicies(AdmissionAttempt& attempt);

}  // namespace muster
