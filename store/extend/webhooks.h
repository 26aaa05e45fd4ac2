#pragma once

#include "store/extend/attempt.h"

namespace muster {

inline constexpr std::string_view kMutatingWebhooks =
    "mutatingwebhookconfigurations.admissionregistration.k8s.io";
inline constexpr std::string_view kValidatingWebhooks =
    "validatingwebhookconfigurations.admissionregistration.k8s.io";

// These fail with AwaitingWebhooks until every webhook that matches has answered. The mutating ones
// are asked in turn, and the validating ones all at once.
absl::Status AskMutatingWebhooks(AdmissionAttempt& attempt);
absl::Status AskValidatingWebhooks(AdmissionAttempt& attempt);

}  // namespace muster
