// Keeps `metadata.managedFields`: which manager owns which fields of an object.
#pragma once

#include <string_view>

#include "store/base/status.h"
#include "store/base/time.h"
#include "store/patch/field_set.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/value/entries.h"

namespace muster {

using ManagedFields = Repeated<metav1::ManagedFieldsEntry>;

// Who is writing, and through what.
struct Manager {
  std::string_view name;
  std::string_view api_version;
  std::string_view subresource;
  WallTime time;
};

// Compares two encodings of an object, leaving out the metadata that nobody can own.
FieldChanges CompareObjects(const Type& type, std::string_view before, std::string_view after);

// Gives `manager` what it wrote, and takes that and what it removed from all others.
void RecordUpdate(const Manager& manager, const FieldChanges& changes, ManagedFields& entries);

// The same for a new object, all of whose fields are the manager's.
void RecordCreation(const Manager& manager, const Type& type, std::string_view object,
                    ManagedFields& entries);

// What an apply lays claim to.
struct Claim {
  Claim(const Type& type, const Json& configuration);

  FieldSet fields;
  std::string text;    // Of `fields`, as an entry holds them.
  FieldSet inherited;  // Which it may take from others even if it is not forced.
  bool is_forced = false;
};

// Removes from `applied` what `manager` applied before and nobody wants any more.
void PruneReleased(const Manager& manager, const Type& type, const Claim& claim,
                   const ManagedFields& entries, Json& applied);

// Makes the claimed fields of a new object the manager's.
void RecordCreation(const Manager& manager, const Claim& claim, ManagedFields& entries);

// The same for one that exists. Fails with 409 if that changes a field of another.
absl::Status RecordApply(const Manager& manager, const Claim& claim, const FieldChanges& changes,
                         ManagedFields& entries);

// For the entries of another version, in which the write makes `changes`: takes those fields from
// them. An apply that is not forced fails with 409 instead.
absl::Status RecordInOtherVersion(const Manager& manager, const Claim* claim,
                                  const FieldChanges& changes, ManagedFields& entries);

// Moves `others` into `entries`, in their usual order.
void JoinEntries(ManagedFields& others, ManagedFields& entries);

}  // namespace muster
