// Sets of fields, kept in the very form that `managedFields` shows them in (FieldsV1).
//
// A set is a tree of steps: "f:name" into an object, "k:{...}" to a list's item by its keys and
// "v:..." to one by its value. A node is in the set if it is empty or has the child ".".
// The empty set is null.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/patch/cursor.h"
#include "store/value/json.h"

namespace muster {

using FieldSet = Json;

FieldSet Union(const FieldSet& left, const FieldSet& right);
FieldSet Union(std::span<const FieldSet> sets);

// The work of these grows with `left`, however large `right` is.
FieldSet Difference(const FieldSet& left, const FieldSet& right);
FieldSet Intersection(const FieldSet& left, const FieldSet& right);

// Spells each field, as in `.spec.containers[name="web"].image`.
std::vector<std::string> PathsOf(const FieldSet& set);

// The step to `item` of a list whose items can be owned one by one.
std::string StepTo(const Field& list, const Json& item);

// Whether the members or items of `value` can have different owners.
bool IsDivisible(Cursor cursor, const Json& value);

struct FieldChanges {
  FieldSet written;  // Added or changed.
  FieldSet removed;
};

FieldChanges CompareFields(Cursor cursor, const Json& before, const Json& after);

// The fields that applying `configuration` lays claim to.
FieldSet AppliedFields(Cursor cursor, const Json& configuration);

}  // namespace muster
