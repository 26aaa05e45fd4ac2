#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace muster {

struct SystemPriority {
  std::string_view name;
  int32_t value;
};

// The classes that every cluster has, and that cannot be deleted.
inline constexpr std::array<SystemPriority, 2> kSystemPriorities = {{
    {"system-cluster-critical", 2'000'000'000},
    {"system-node-critical", 2'000'001'000},
}};

}  // namespace muster
