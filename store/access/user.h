#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/text.h"

namespace muster {

inline constexpr std::string_view kMastersGroup = "system:masters";
inline constexpr std::string_view kNodesGroup = "system:nodes";
inline constexpr std::string_view kNodeUserPrefix = "system:node:";
inline constexpr std::string_view kServiceAccountPrefix = "system:serviceaccount:";

struct User {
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
