// Single fields of an encoded pod.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "store/state/object.h"

namespace muster {

// Whether it has succeeded or failed, and so holds nothing.
bool IsFinished(std::string_view pod);

// Whether it has no node, and nothing keeps a scheduler from giving it one.
bool AwaitsNode(const Object& pod);

std::string_view NominatedNodeOf(const Object& pod);
std::optional<int64_t> StartedSecondsOf(const Object& pod);

inline constexpr std::string_view kPreemptedReason = "PreemptionByScheduler";

// Whether it is terminating because a scheduler has preempted it.
bool IsBeingPreempted(const Object& pod);

// A copy that is bound to `node`, for trying things out.
ObjectPtr BoundTo(const Object& pod, std::string_view node);

}  // namespace muster
