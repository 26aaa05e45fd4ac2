#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/text.h"

namespace muster {

inline constexpr std::string_view kAuthenticatedGroup = "system:authenticated";
inline constexpr std::string_view kMastersGroup = "system:masters";
inline constexpr std::string_view kNodesGroup = "system:nodes";
inline constexpr std::string_view kNodeUserPrefix = "system:node:";
inline constexpr std::string_view kServiceAccountPrefix = "system:serviceaccount:";

// The server's own users, for whom no client gets a certificate.
inline constexpr std::string_view kOwnUserPrefix = "system:muster:";

// The groups that every account of the namespace is in.
inline std::vector<std::string> AccountGroups(std::string_view namespace_name) {
  return {"system:serviceaccounts", Concat("system:serviceaccounts:", namespace_name)};
}

struct User {
  static User OfAccount(std::string_view namespace_name, std::string_view name) {
    User user{Concat(kServiceAccountPrefix, namespace_name, ":", name),
              AccountGroups(namespace_name)};
    user.groups.emplace_back(kAuthenticatedGroup);
    return user;
  }

  // May do anything, whatever the roles say.
  bool is_master() const { return Contains(groups, kMastersGroup); }

  // The node whose kubelet this is, or nothing.
  std::string_view node() const {
    std::string_view rest = name;
    return ConsumePrefix(rest, kNodeUserPrefix) && Contains(groups, kNodesGroup) ? rest : "";
  }

  std::string name;
  std::vector<std::string> groups;
  std::string uid;
  std::map<std::string, std::vector<std::string>> extra;
};

}  // namespace muster
