// The rarer fields of an object's metadata, read in place.
#pragma once

#include "store/base/time.h"
#include "store/state/object.h"

namespace muster {

// Empty if there is none.
std::string_view AnnotationOf(const Object& object, std::string_view key);

bool HasFinalizer(const Object& object, std::string_view finalizer);
int64_t GenerationOf(const Object& object);
WallTime CreationOf(const Object& object);

// By creation, and within one second by name.
bool IsOlder(const Object& left, const Object& right);

// The owner reference that is marked as the controller. All is empty if there is none.
struct ControllerView {
  explicit ControllerView(const Object& dependent);

  std::string_view kind;
  std::string_view name;
  std::string_view uid;
};

}  // namespace muster
