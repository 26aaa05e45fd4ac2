#include "controller/metering/kubelet_report.h"

#include "store/base/text.h"
#include "store/state/index.h"

namespace muster {
namespace {

// `name{label="text",...} value milliseconds`
struct Line {
  std::string_view name;
  std::string_view labels;
  double value = 0;
  std::optional<WallTime> at;
};

std::optional<Line> ParseLine(std::string_view text) {
  constexpr double kLargestValue = 1e15;
  constexpr int64_t kLatestMillis = int64_t{1} << 43;
  const size_t name_end = text.find_first_of("{ ");
  if (name_end == std::string_view::npos) return std::nullopt;
  Line line{.name = text.substr(0, name_end)};
  std::string_view rest = text.substr(name_end);
  if (ConsumePrefix(rest, "{")) std::tie(line.labels, rest) = Cut(rest, '}');
  const auto [value, time] = Cut(Trim(rest), ' ');
  const auto [end, error] = std::from_chars(value.begin(), value.end(), line.value);
  const bool is_in_range = line.value >= 0 && line.value <= kLargestValue;  // Not if it is NaN.
  if (error != std::errc() || end != value.end() || !is_in_range) return std::nullopt;
  if (const int64_t millis = ParseInteger<int64_t>(time).value_or(0);
      millis > 0 && millis < kLatestMillis)
    line.at = WallTime(std::chrono::milliseconds(millis));
  return line;
}

// The names of containers, pods and namespaces need no escapes.
std::string_view LabelIn(const Line& line, std::string_view wanted) {
  for (const std::string_view label : Split(line.labels, ',')) {
    auto [name, value] = Cut(label, '=');
    if (name == wanted && ConsumePrefix(value, "\"")) return Cut(value, '"').first;
  }
  return {};
}

void Count(std::string_view what, const Line& line, KubeletReport::Counters& counters) {
  if (what == "cpu_usage_seconds_total" && line.at) {
    counters.cpu_seconds = line.value;
    counters.at = *line.at;
  } else if (what == "memory_working_set_bytes") {
    counters.memory_bytes = line.value;
  } else if (what == "start_time_seconds") {
    counters.started = line.value;
  }
}

}  // namespace

KubeletReport KubeletReport::Parse(std::string_view text) {
  KubeletReport report;
  while (!text.empty()) {
    const auto [first, rest] = Cut(text, '\n');
    text = rest;
    const std::optional<Line> line = ParseLine(first);
    if (!line) continue;
    std::string_view what = line->name;
    if (ConsumePrefix(what, "node_")) {
      Count(what, *line, report.node);
    } else if (ConsumePrefix(what, "container_")) {
      const Key pod{kPods, LabelIn(*line, "namespace"), LabelIn(*line, "pod")};
      Count(what, *line, report.pods[pod.ToString()][std::string(LabelIn(*line, "container"))]);
    }
  }
  return report;
}

}  // namespace muster
