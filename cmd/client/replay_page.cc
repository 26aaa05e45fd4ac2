#include "cmd/client/replay_page.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <cmath>

#include "cmd/client/replay_report.h"
#include "store/base/text.h"

namespace muster {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Muster replay</title>
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { margin-bottom: 0; }
h2 { font-size: 1.05rem; margin: 1.5rem 0 .3rem; }
ul { margin: 0; padding-left: 1.2rem; }
table { border-collapse: collapse; width: 100%; margin-top: 1.2rem; font-size: .9rem; }
th, td { padding: .2rem .5rem; border-bottom: 1px solid #8884; text-align: right; }
tbody th { text-align: left; font-weight: normal; padding-right: 0; }
td { font-variant-numeric: tabular-nums; white-space: nowrap; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(19rem, 1fr)); gap: 0 2rem; }
.logged { color: #3b7dc4; }
.replayed { color: #cf6a17; }
svg text { fill: CanvasText; font-size: 12px; opacity: .7; }
svg .side { fill: currentColor; font-weight: 600; opacity: 1; }
svg line { stroke: #8884; }
svg path { fill: currentColor; fill-opacity: .2; stroke: currentColor; stroke-linejoin: round; }
</style>
)";

// The plot's area within a picture of 480 by 160.
constexpr double kLeft = 52;
constexpr double kWidth = 400;
constexpr double kBottom = 136;
constexpr double kHeight = 112;

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string ListOf(std::string_view title, const Json& sentences) {
  std::string html = Concat("<h2>", title, "</h2>\n<ul>\n");
  for (const Json& sentence : sentences.items())
    html += Concat("<li>", Escaped(sentence.text()), "\n");
  return Concat(html, sentences.items().empty() ? "<li>Nothing.\n" : "", "</ul>\n");
}

std::string TableOf(const Json& report) {
  std::string html =
      R"(<table><thead><tr><td><th class="logged">Logged<th class="replayed">Replayed<tbody>)";
  for (const Row& row : SummaryOf(report))
    html += Concat("\n<tr><th>", Escaped(row[0]), "<td>", Escaped(row[1]), "<td>", Escaped(row[2]));
  return html + "\n</table>\n";
}

// A round number, whose half is round too, that is no less than `peak`.
double TopOfAxis(double peak, bool is_share) {
  const double least = std::max(peak, is_share ? 0.002 : 2);
  const double unit = std::pow(10, std::floor(std::log10(least)));
  for (const double multiple : {1.0, 1.2, 1.6, 2.0, 4.0, 6.0, 8.0}) {
    if (multiple * unit >= least) return multiple * unit;
  }
  return 10 * unit;
}

std::string PlotOf(const Json& report, std::string_view side, const GaugeStyle& gauge, double top) {
  std::string svg =
      fmt::format(R"(<svg class="{0}" viewBox="0 0 480 160" role="img" aria-label="{1}, {0}">)"
                  R"(<text class="side" x="{2}" y="14">{0}</text>)",
                  side, gauge.title, kLeft);
  for (const double share : {0.0, 0.5, 1.0}) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2}" y2="{2}"/>)"
                       R"(<text x="{3}" y="{2}" dy="4" text-anchor="end">{4}</text>)",
                       kLeft, kLeft + kWidth, kBottom - share * kHeight, kLeft - 6,
                       gauge.Format(share * top));
  }
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    svg +=
        fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", kLeft + share * kWidth,
                    kBottom + 17, FormatSpan(share * report[side]["seconds"].number()));
  }
  const Json::Array& series = report[side]["series"][gauge.key].items();
  svg += fmt::format(R"(<path d="M{} {})", kLeft, kBottom);
  for (const Json& reading : series)
    svg += fmt::format("V{:.1f}h{}", kBottom - reading.number() / top * kHeight,
                       kWidth / series.size());
  return svg + fmt::format("V{}\"/></svg>\n", kBottom);
}

}  // namespace

std::string PageOf(const Json& report) {
  std::string html = Concat(
      kHead, "<h1>Muster replay</h1>\n<p>Times count from ", Escaped(report["start"].text()),
      ". Each point of a plot is the peak of its part of the time.\n<div class=\"pair\">\n<div>",
      TableOf(report), "</div>\n<div>", ListOf("Changed", report["changes"]),
      ListOf("Assumed", report["assumptions"]), "</div>\n</div>\n");
  for (const GaugeStyle& gauge : GaugesOf(report)) {
    const double top = TopOfAxis(std::max(report["logged"]["peak"][gauge.key].number(),
                                          report["replayed"]["peak"][gauge.key].number()),
                                 gauge.is_share);
    html += Concat("<h2>", gauge.title, "</h2>\n<div class=\"pair\">\n");
    for (const std::string_view side : kReplaySides) html += PlotOf(report, side, gauge, top);
    html += "</div>\n";
  }
  return html + "</html>\n";
}

}  // namespace muster
