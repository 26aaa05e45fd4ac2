#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace muster {

// "1 node", "2 nodes".
inline std::string Counted(int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace muster
