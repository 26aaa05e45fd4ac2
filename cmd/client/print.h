// Output for people. Whatever comes from a cluster is made printable here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

using Row = std::vector<std::string>;

// In aligned columns, to standard output.
void PrintTable(const std::vector<Row>& rows);

// One line to standard error.
void PrintMessage(std::string_view message);

// "512B", "1.5Gi".
std::string FormatBytes(int64_t bytes);

}  // namespace muster
