// The reply of /muster/v1/replay, for people.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cmd/client/print.h"
#include "store/value/json.h"

namespace muster {

inline constexpr auto kReplaySides = std::to_array<std::string_view>({"logged", "replayed"});

struct GaugeStyle {
  std::string Format(double reading) const;

  std::string_view key;
  std::string_view title;
  bool is_share = false;
};

// Those for GPUs are left out if there was nothing to read on them.
std::vector<GaugeStyle> GaugesOf(const Json& report);

// "0s", "1.2ms", "45s", "3d4h".
std::string FormatSpan(double seconds);

// Each row is a title and the figure of each side.
std::vector<Row> SummaryOf(const Json& report);

// A line for each side and part of its time, with the peak of each gauge.
std::string CsvOf(const Json& report);

}  // namespace muster
