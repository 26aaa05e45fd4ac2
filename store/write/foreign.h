// Objects that were made elsewhere: in another cluster, or in a file. Nothing here admits or
// validates, so whatever reads stored bytes must bear any value that fits the schema.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/rules/catalog.h"
#include "store/state/event.h"

namespace muster {

struct ForeignOptions {
  bool fills_defaults = false;
  // The kind's plural, if the caller knows it. Else `state` says it, or it follows from the kind.
  std::string_view plural;
};

// Returns `object` as it is stored, with its key, without `resourceVersion` and with no revision
// yet. Members that the schema lacks are kept. Another version of a built-in kind is read as the
// version that Muster has. A built-in or defined kind that needs a namespace and has none gets
// "default". Fails with InvalidArgument if the object lacks a usable kind or name, or if a value is
// not of its field's type.
absl::StatusOr<std::shared_ptr<Object>> ReadForeign(const State& state, const Json& object,
                                                    const ForeignOptions& options = {});

// The API can show an object of an unknown kind only once the state has a ForeignKind for it.
// Returns that, to be stored before `object`, or nullptr if `state` can show the object already.
std::shared_ptr<Object> DescribeUnknownKind(const State& state, const Object& object,
                                            const std::vector<std::string>& short_names = {});

// The built-in resource as which such objects are read, or nullptr.
const Resource* BuiltinFor(std::string_view api_version, std::string_view kind);

// Who made a change, as far as `managedFields` tells; else "unknown". `before` is nullptr for a
// creation, and `after` for a deletion.
Actor InferActor(const Object* before, const Object* after);

}  // namespace muster
