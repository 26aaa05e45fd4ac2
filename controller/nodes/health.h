// What a stored Node says of its health, read without parsing all of it.
#pragma once

#include <string_view>

#include "store/rules/conditions.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/state.h"

namespace muster {

inline constexpr std::string_view kNeverReportedReason = "NodeStatusNeverUpdated";
inline constexpr std::string_view kWentSilentReason = "NodeStatusUnknown";

// A Node's Ready condition. All is empty if it has none.
struct Readiness {
  static Readiness Of(const Object& node);

  std::string_view status;
  std::string_view reason;
  std::string_view heartbeat;  // Encoded.
};

// False for a minion whose kubelet has not reported: its source or a probe speaks for it.
bool NeedsHeartbeats(const Object& node);

// Whether it is not Ready. A minion that only waits for its kubelet has not failed, so that a
// forgotten --health-check-minions=false evicts nothing.
bool HasFailed(const Object& node);

// The key of the taint that says why a node is not Ready; empty if it is, or has not said.
std::string_view TaintFor(const Readiness& readiness);
bool IsReadinessTaint(const corev1::Taint& taint);

corev1::NodeSpec SpecOf(const Object& node);

// Returns nullptr if there is none of that name.
const ObjectPtr& FindNode(const State& state, std::string_view name);

}  // namespace muster
