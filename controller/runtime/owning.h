// Owners and their dependents.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/runtime/reconciler.h"
#include "store/schema/proto/meta_v1.pb.h"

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

}  // namespace muster
