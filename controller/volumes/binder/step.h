// What the binder does next for one claim or volume. A binding is four writes, each chosen from
// the objects alone, so one that a restart interrupts is finished like any other.
#pragma once

#include <optional>
#include <string>

#include "controller/runtime/event_recorder.h"
#include "controller/volumes/model/inventory.h"
#include "store/state/state.h"
#include "store/write/request.h"

namespace muster {

struct BinderStep {
  std::optional<Request> write;
  std::optional<Remark> remark;  // For an Event.
};

BinderStep NextStepFor(const ClaimFacts& claim, const VolumeInventory& inventory,
                       const State& state);
BinderStep NextStepFor(const VolumeFacts& volume, const VolumeInventory& inventory);

// Returns nothing if the phase is already so.
std::optional<Request> SetPhase(const VolumeFacts& volume, StoragePhase phase);

}  // namespace muster
