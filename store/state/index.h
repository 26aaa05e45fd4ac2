// The terms under which objects can be found other than by their keys.
#pragma once

#include <absl/container/inlined_vector.h>

#include <string>
#include <string_view>

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/state/object.h"

namespace muster {

// The storage names of the kinds that the store itself treats specially.
inline constexpr std::string_view kPods = "pods";
inline constexpr std::string_view kReplicaSets = "replicasets.apps";
inline constexpr std::string_view kControllerRevisions = "controllerrevisions.apps";
inline constexpr std::string_view kNamespaces = "namespaces";
inline constexpr std::string_view kNodes = "nodes";
inline constexpr std::string_view kServices = "services";
inline constexpr std::string_view kSecrets = "secrets";
inline constexpr std::string_view kLeases = "leases.coordination.k8s.io";
inline constexpr std::string_view kPriorityClasses = "priorityclasses.scheduling.k8s.io";

inline constexpr std::string_view kRoles = "roles.rbac.authorization.k8s.io";
inline constexpr std::string_view kRoleBindings = "rolebindings.rbac.authorization.k8s.io";
inline constexpr std::string_view kClusterRoles = "clusterroles.rbac.authorization.k8s.io";
inline constexpr std::string_view kClusterRoleBindings =
    "clusterrolebindings.rbac.authorization.k8s.io";

// A term ends in a zero byte, so that none is the start of another.
inline std::string MakeTerm(std::string_view index, std::string_view value) {
  return Concat(index, value, std::string_view("\0", 1));
}

inline std::string PodsOnNode(std::string_view node) { return MakeTerm("n", node); }
inline std::string OwnedBy(std::string_view uid) { return MakeTerm("o", uid); }
// Of the kinds that workloads adopt.
inline std::string Uncontrolled() { return MakeTerm("u", ""); }
inline std::string HoldsClusterIp(std::string_view ip) { return MakeTerm("i", ip); }
inline std::string HoldsNodePort(int64_t port) { return MakeTerm("p", std::to_string(port)); }
// The names are quoted, since they can hold any byte.
inline std::string BindsUser(std::string_view name) { return MakeTerm("U", ToText(name)); }
inline std::string BindsGroup(std::string_view name) { return MakeTerm("G", ToText(name)); }
inline std::string DefaultPriorityClass() { return MakeTerm("d", ""); }

using Terms = absl::InlinedVector<std::string, 2>;

// Sorted, and each once.
Terms TermsOf(const Object& object);

// The node to which an encoded pod is bound, or nothing.
std::string_view NodeOfPod(std::string_view pod);

}  // namespace muster
