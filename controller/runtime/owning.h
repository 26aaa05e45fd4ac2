// Owners and their dependents.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/runtime/reconciler.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/value/selector.h"

namespace muster {

std::vector<metav1::OwnerReference> OwnersOf(const Object& object);
std::optional<metav1::OwnerReference> ControllerOf(const Object& object);

// The key at which the owner would be, or nothing if it is of a kind that Muster cannot look up.
std::optional<std::string> OwnerKey(const State& state, const Object& dependent,
                                    const metav1::OwnerReference& owner);

// A reference that makes `owner` a dependent's controller.
metav1::OwnerReference ControlledBy(const Object& owner);

// Requests that change only the metadata of this version of `object`.
Request AddOwner(const Object& object, const metav1::OwnerReference& owner);
Request RemoveOwners(const Object& object, const std::vector<std::string>& uids);
Request RemoveFinalizer(const Object& object, std::string_view finalizer);

// Adds to `plan` the deletion of some objects under `prefix`, and returns how many are there at
// least. The caller is to look again when they change.
size_t DeleteAll(const State& state, std::string_view prefix, Plan& plan);

struct ClaimedPods {
  std::vector<ObjectPtr> pods;
  size_t examined = 0;
};

// Returns the pods that `owner` controls and selects. Adds to `plan` the adoption of those that it
// selects and nobody controls, and the release of those that it no longer selects.
ClaimedPods ClaimPods(const Object& owner, const Selector& selector, const State& state,
                      Plan& plan);

bool Selects(const Selector& selector, const Object& object);

}  // namespace muster
