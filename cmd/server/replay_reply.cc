#include "cmd/server/replay_reply.h"

#include <cmath>

#include "apiserver/history/moments.h"
#include "controller/plan/node_template.h"
#include "controller/replay/check.h"
#include "controller/replay/what_if/what_if.h"
#include "controller/scheduler/policy/policy_file.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

double Seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

Json Rounded(double number) {
  const double rounded = std::round(number * 1e4) / 1e4;
  return rounded == std::trunc(rounded) && rounded < 1e15 ? Json(static_cast<int64_t>(rounded))
                                                          : Json(rounded);
}

// By nearest rank.
double Percentile(const std::vector<Duration>& sorted, size_t percent) {
  return sorted.empty() ? 0 : Seconds(sorted[(sorted.size() * percent + 99) / 100 - 1]);
}

Json Describe(const Figures& figures) {
  Json described = Json::Object({
      {"pods", figures.pods},
      {"bound", figures.bound},
      {"peakNodesUsed", Rounded(figures.peak[kNodesUsed])},
      {"preemptions", figures.preemptions},
      {"seconds", Seconds(figures.length)},
      {"waitSeconds", Json::Object({{"count", figures.waits.size()},
                                    {"p50", Percentile(figures.waits, 50)},
                                    {"p99", Percentile(figures.waits, 99)},
                                    {"max", Percentile(figures.waits, 100)}})},
  });
  for (size_t gauge = 0; gauge < kGaugeNames.size(); ++gauge) {
    const std::string_view name = kGaugeNames.at(gauge);
    described.Slot("peak").Slot(name) = Rounded(figures.peak.at(gauge));
    described.Slot("mean").Slot(name) = Rounded(figures.mean.at(gauge));
    Json::Array& series = described.Slot("series").Slot(name).mutable_items();
    for (const Readings& readings : figures.series) series.push_back(Rounded(readings.at(gauge)));
  }
  return described;
}

absl::StatusOr<WhatIf> ReadWhatIf(const Json& flags) {
  WhatIf what_if{.added_nodes = flags["addNodes"].integer(),
                 .like_node = flags["likeNode"].text(),
                 .reschedules = flags["reschedule"].boolean()};
  if (const Json* policy = flags.Find("schedulerConfig")) {
    RETURN_IF_ERROR(ParsePolicy(policy->text()).status());
    what_if.policy = policy->text();
  }
  if (const Json* scale = flags.Find("arrivalScale")) what_if.arrival_scale = scale->number();
  if (const Json* manifest = flags.Find("nodeTemplate")) {
    ASSIGN_OR_RETURN(what_if.node_template, ReadNodeTemplate(*manifest));
  }
  for (const Json& name : flags["removeNodes"].items())
    what_if.removed_nodes.push_back(name.text());
  if (const Json* labels = flags.Find("removeSelector")) {
    ASSIGN_OR_RETURN(what_if.removed_labels, Selector::ParseLabels(labels->text()));
  }
  return what_if;
}

absl::StatusOr<Revision> Resolve(const Json& text, Revision otherwise, const Store& store,
                                 const State& present) {
  if (text.is_null()) return otherwise;
  ASSIGN_OR_RETURN(const Revision revision, FindRevision(store, present, text.text()));
  return std::clamp(revision, store.log().floor(), present.revision());
}

}  // namespace

absl::StatusOr<Json> DescribeCheck(const Store& store) {
  ASSIGN_OR_RETURN(const ReplayCheck check, CheckReplay(store.log(), store.Snapshot()));
  Json::Array examples;
  for (const auto& each : check.first_mismatches) {
    examples.push_back(Json::Object({{"revision", each.revision},
                                     {"pod", each.pod},
                                     {"logged", each.logged},
                                     {"derived", each.derived}}));
  }
  return Json::Object({{"events", check.events},
                       {"decisions", check.decisions},
                       {"mismatches", check.mismatches},
                       {"underOtherPolicy", check.under_other_policy},
                       {"underOtherRules", check.under_other_rules},
                       {"firstMismatches", std::move(examples)}});
}

absl::StatusOr<Json> DescribeWhatIf(const Store& store, std::string_view body) {
  ASSIGN_OR_RETURN(const Json flags, ParseJson(body));
  ASSIGN_OR_RETURN(const WhatIf what_if, ReadWhatIf(flags));
  const State present = store.Snapshot();
  ASSIGN_OR_RETURN(const Revision after,
                   Resolve(flags["since"], store.log().floor(), store, present));
  ASSIGN_OR_RETURN(const Revision last,
                   Resolve(flags["until"], present.revision(), store, present));
  if (after > last) return BadInput("--since is later than --until");
  ASSIGN_OR_RETURN(const Workload workload, ReadWorkload(store.log(), present, after, last));
  ASSIGN_OR_RETURN(const Comparison comparison, Compare(workload, what_if));
  return Json::Object({{"start", FormatSeconds(workload.start)},
                       {"logged", Describe(comparison.logged)},
                       {"replayed", Describe(comparison.replayed)},
                       {"changes", Json::List(comparison.changes)},
                       {"assumptions", Json::List(comparison.assumptions)}});
}

}  // namespace muster
