#include "cmd/client/print.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "store/base/text.h"

namespace muster {

void PrintTable(const std::vector<Row>& rows) {
  constexpr size_t kGap = 3;
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], Printable(row[i]).size() + kGap);
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", Printable(row[i]), widths[i]);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void PrintMessage(std::string_view message) {
  fmt::print(stderr, "muster: {}\n", Printable(message));
}

std::string FormatBytes(int64_t bytes) {
  constexpr auto kUnits = std::to_array({"B", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"});
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024; amount /= 1024) ++unit;
  return bytes == 0 ? "0" : fmt::format("{}{}", std::round(amount * 10) / 10, kUnits.at(unit));
}

}  // namespace muster
