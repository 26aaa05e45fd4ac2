#include "cmd/client/replay_report.h"

#include <fmt/core.h>

#include <cmath>

#include "store/base/text.h"
#include "store/base/time.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

constexpr auto kGauges = std::to_array<GaugeStyle>({
    {"waitingPods", "Waiting pods"},
    {"nodesUsed", "Nodes in use"},
    {"cpuUtilisation", "Cpu requested", true},
    {"memoryUtilisation", "Memory requested", true},
    {"gpuUtilisation", "GPUs requested", true},
    {"strandedGpus", "Stranded GPUs"},
});
constexpr size_t kGpuGauges = 2;

}  // namespace

std::string GaugeStyle::Format(double reading) const {
  const double shown = is_share ? reading * 100 : reading;
  const double scale = shown < 1 ? 100 : shown < 100 ? 10 : 1;
  return fmt::format("{}{}", std::round(shown * scale) / scale, is_share ? "%" : "");
}

std::vector<GaugeStyle> GaugesOf(const Json& report) {
  const bool has_gpus = std::ranges::any_of(kReplaySides, [&](std::string_view side) {
    return report[side]["peak"]["gpuUtilisation"].number() > 0;
  });
  return {kGauges.begin(), kGauges.end() - (has_gpus ? 0 : kGpuGauges)};
}

std::string FormatSpan(double seconds) {
  if (seconds == 0) return "0s";
  if (seconds < 0.9995) return fmt::format("{:.3g}ms", seconds * 1000);
  if (seconds < 10) return fmt::format("{:.2g}s", seconds);
  return FormatAge(std::chrono::round<Duration>(std::chrono::duration<double>(seconds)));
}

std::vector<Row> SummaryOf(const Json& report) {
  std::vector<Row> rows;
  const auto add = [&](std::string title, auto cell_of) {
    Row& row = rows.emplace_back(Row{std::move(title)});
    for (const std::string_view side : kReplaySides) row.push_back(cell_of(report[side]));
  };
  add("Time", [](const Json& side) { return FormatSpan(side["seconds"].number()); });
  add("Pods", [](const Json& side) { return ToText(side["pods"]); });
  add("Bound", [](const Json& side) { return ToText(side["bound"]); });
  add("Preempted", [](const Json& side) { return ToText(side["preemptions"]); });
  for (const auto& [key, title] :
       {std::pair("p50", "median"), {"p99", "p99"}, {"max", "longest"}}) {
    add(Concat("Wait, ", title), [key = key](const Json& side) {
      const Json& waits = side["waitSeconds"];
      return waits["count"].integer() == 0 ? "-" : FormatSpan(waits[key].number());
    });
  }
  for (const GaugeStyle& gauge : GaugesOf(report)) {
    add(Concat(gauge.title, ", mean / peak"), [&](const Json& side) {
      return Concat(gauge.Format(side["mean"][gauge.key].number()), " / ",
                    gauge.Format(side["peak"][gauge.key].number()));
    });
  }
  return rows;
}

std::string CsvOf(const Json& report) {
  std::string text = "run,seconds";
  for (const GaugeStyle& gauge : kGauges) text += Concat(",", gauge.key);
  for (const std::string_view side : kReplaySides) {
    const Json& series = report[side]["series"];
    const size_t parts = series[kGauges.front().key].items().size();
    for (size_t part = 0; part < parts; ++part) {
      text += fmt::format("\n{},{:.6f}", side, report[side]["seconds"].number() * part / parts);
      for (const GaugeStyle& gauge : kGauges)
        text += Concat(",", ToText(series[gauge.key].items().at(part)));
    }
  }
  return text + "\n";
}

}  // namespace muster
