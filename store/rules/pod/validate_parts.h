// Checks of the parts of a pod that also stand elsewhere: in its containers, or in other kinds.
#pragma once

#include "store/rules/path.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

void ValidateNodeTerms(const corev1::NodeSelector& selector, const Path& at);
void ValidateNodeAffinity(const corev1::NodeAffinity& affinity, const Path& at);

// `security` is that of a pod or of a container.
template <typename Security>
void ValidateProfiles(const Security& security, const Path& at) {
  const auto check = [](const auto& profile, const Path& here) {
    here["type"].PresentAndOneOf(profile.type(), {"Localhost", "RuntimeDefault", "Unconfined"});
    if (profile.type() == "Localhost") {
      here["localhostProfile"].Present(profile.localhost_profile());
    } else if (profile.has_localhost_profile()) {
      here["localhostProfile"].Invalid(profile.localhost_profile(),
                                       "can only be set when `type` is Localhost");
    }
  };
  if (security.has_seccomp_profile()) check(security.seccomp_profile(), at["seccompProfile"]);
  if (security.has_app_armor_profile()) check(security.app_armor_profile(), at["appArmorProfile"]);
}

}  // namespace muster
