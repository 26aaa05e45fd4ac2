#pragma once

#include <string_view>

#include "apiserver/rest/call.h"

namespace muster {

// What a call asks for. kNone if its method makes no sense for its target.
enum class Action : uint8_t {
  kGet,
  kList,
  kWatch,
  kCreate,
  kUpdate,
  kPatch,
  kDelete,
  kDeleteCollection,
  kNone
};

Action ActionOf(const Call& call);

// As metrics name it.
std::string_view NameOf(Action action);

// As roles name it. Not for kNone.
std::string_view VerbOf(Action action);

}  // namespace muster
