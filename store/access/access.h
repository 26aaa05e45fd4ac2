// Who may do what: masters everything, kubelets what their pods need, and anybody what a role
// gives.
#pragma once

#include <absl/functional/function_ref.h>

#include <string_view>

#include "store/access/user.h"
#include "store/base/status.h"
#include "store/state/state.h"

namespace muster {

// Something that a user wants to do, either to a resource or to a path.
struct Access {
  std::string_view verb;
  std::string_view group;
  std::string_view resource;
  std::string_view subresource;
  std::string_view namespace_name;
  std::string_view name;
  std::string_view node;  // To which a field selector confines a list or a watch.
  std::string_view path;  // If it is not about a resource.
};

bool Allows(const State& state, const User& user, const Access& access);

// The same, as the API's 403.
absl::Status Authorize(const State& state, const User& user, const Access& access);

// rbac.cc. Visits each encoded PolicyRule that the user holds in the namespace, or everywhere if
// none is given, until `visit` returns true. Returns whether it did.
bool AnyRuleOf(const State& state, const User& user, std::string_view namespace_name,
               absl::FunctionRef<bool(std::string_view rule)> visit);
bool RuleAllows(std::string_view rule, const Access& access);

// node.cc
bool KubeletMay(const State& state, std::string_view node, const Access& access);

// Keeps a kubelet's write to its own objects. `old` is empty for a creation, and `object` for a
// deletion.
absl::Status RestrictKubelet(std::string_view node, const Access& access, std::string_view old,
                             std::string_view object);

}  // namespace muster
