#include <absl/strings/numbers.h>

#include <cmath>
#include <fstream>

#include "cmd/client/manifests.h"
#include "cmd/client/replay_page.h"
#include "cmd/client/replay_report.h"
#include "cmd/commands/commands.h"
#include "controller/minion/sources.h"
#include "controller/scheduler/policy/policy_file.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

struct ReplayOptions {
  bool checks = false;
  std::string scheduler_config;
  std::string arrival_scale;
  std::string added_nodes;
  std::string node_template;
  std::string like_node;
  std::string removed_nodes;
  std::string removed_selector;
  bool reschedules = false;
  std::string since;
  std::string until;
  std::string html;
  std::string csv;
};

absl::Status CheckReplay(Session& session) {
  ASSIGN_OR_RETURN(const Json check, session.client->Call({.target = "/muster/v1/replay-check"}));
  const int64_t mismatches = check["mismatches"].integer();
  if (!session.PrintData(check)) {
    std::vector<Row> rows = {{"REVISION", "POD", "LOGGED", "DERIVED"}};
    for (const Json& each : check["firstMismatches"].items()) {
      const std::string& derived = each["derived"].text();
      rows.push_back({std::to_string(each["revision"].integer()), each["pod"].text(),
                      each["logged"].text(), derived.empty() ? "<none>" : derived});
    }
    if (mismatches > 0) PrintTable(rows);
    fmt::print("{} events, {} decisions derived again, {} mismatches\n", check["events"].integer(),
               check["decisions"].integer(), mismatches);
    if (const int64_t earlier = check["underOtherPolicy"].integer(); earlier > 0)
      fmt::print("{} of them were made under an earlier policy, and checked under it\n", earlier);
    if (const int64_t passed = check["underOtherRules"].integer(); passed > 0) {
      fmt::print("{} more were made under other rules than this program's, and passed over\n",
                 passed);
    }
  }
  return mismatches == 0 ? absl::OkStatus()
                         : Failure("the log's bindings differ from those derived again");
}

absl::Status AddNodeFlags(const ReplayOptions& options, Json& flags) {
  if (!options.added_nodes.empty()) {
    const auto count = ParseInteger<int64_t>(options.added_nodes);
    if (!count) return BadInput("--add-nodes: {} is not a count", Quoted(options.added_nodes));
    flags.Slot("addNodes") = *count;
  }
  if (!options.node_template.empty()) {
    ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifests({options.node_template}));
    if (manifests.size() != 1) return BadInput("--node-template: the file must hold one Node");
    flags.Slot("nodeTemplate") = std::move(manifests.front().object);
  }
  if (!options.removed_nodes.empty()) {
    ASSIGN_OR_RETURN(const std::vector<Minion> minions, ExpandMachines(options.removed_nodes));
    for (const Minion& each : minions)
      flags.Slot("removeNodes").mutable_items().emplace_back(each.name);
  }
  return absl::OkStatus();
}

absl::StatusOr<Json> FlagsOf(const ReplayOptions& options) {
  Json flags = Json::Object({{"reschedule", options.reschedules}});
  for (const auto& [key, text] : {std::pair("likeNode", options.like_node),
                                  {"removeSelector", options.removed_selector},
                                  {"since", options.since},
                                  {"until", options.until}}) {
    if (!text.empty()) flags.Slot(key) = text;
  }
  if (!options.scheduler_config.empty()) {
    ASSIGN_OR_RETURN(flags.Slot("schedulerConfig"), ReadSchedulerConfig(options.scheduler_config));
  }
  if (!options.arrival_scale.empty()) {
    double scale = 0;
    if (!absl::SimpleAtod(options.arrival_scale, &scale) || !std::isfinite(scale) || scale <= 0)
      return BadInput("--arrival-scale: {} is not a number above 0", Quoted(options.arrival_scale));
    flags.Slot("arrivalScale") = scale;
  }
  RETURN_IF_ERROR(AddNodeFlags(options, flags));
  return flags;
}

// Unlike ReplaceFile, this leaves the file open to others, and can write to a device or a pipe.
absl::Status WriteReport(const std::string& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  return file << text << std::flush ? absl::OkStatus() : FileError("write", path);
}

void PrintSentences(std::string_view title, const Json& sentences) {
  if (!sentences.items().empty()) fmt::print("\n{}:\n", title);
  for (const Json& sentence : sentences.items()) fmt::print("  {}\n", Printable(sentence.text()));
}

absl::Status ReplayWhatIf(Session& session, const ReplayOptions& options) {
  ASSIGN_OR_RETURN(const Json flags, FlagsOf(options));
  ASSIGN_OR_RETURN(Json report, session.client->Call({"POST", "/muster/v1/replay", ToText(flags)}));
  if (!options.html.empty()) RETURN_IF_ERROR(WriteReport(options.html, PageOf(report)));
  if (!options.csv.empty()) RETURN_IF_ERROR(WriteReport(options.csv, CsvOf(report)));
  for (const std::string_view side : kReplaySides) report.Slot(side).Take("series");
  if (session.PrintData(report)) return absl::OkStatus();
  std::vector<Row> rows = SummaryOf(report);
  rows.insert(rows.begin(), {"", "LOGGED", "REPLAYED"});
  PrintTable(rows);
  PrintSentences("Changed", report["changes"]);
  PrintSentences("Assumed", report["assumptions"]);
  return absl::OkStatus();
}

}  // namespace

void AddReplay(Command& program) {
  Command command = program.Add(
      "replay", "Run the logged workload again with changes, or check the logged bindings",
      {"muster replay --scheduler-config packing.yaml --html report.html",
       "muster replay --arrival-scale 10 --add-nodes 20 --like gpu-7",
       "muster replay --since 7d --remove-selector topology.kubernetes.io/zone=b",
       "muster replay --check"});
  auto& options = command.Keep<ReplayOptions>();
  command.Asks([&](Session& session) {
    return options.checks ? CheckReplay(session) : ReplayWhatIf(session, options);
  });
  const Flag check = command.Switch("--check", options.checks,
                                    "Derive every logged binding again, and fail if one differs");
  const auto text = [&](const char* name, const char* value_name, std::string& value,
                        const char* help) {
    return command.Text(name, value_name, value, help).Excludes(check);
  };
  text("--scheduler-config", "FILE", options.scheduler_config, "Instead of the logged policy");
  text("--arrival-scale", "X", options.arrival_scale, "Bring arrivals X times as close");
  const Flag adds = text("--add-nodes", "N", options.added_nodes, "By default, like the commonest");
  const Flag like = text("--like", "NODE", options.like_node, "Like this node").Needs(adds);
  text("--node-template", "FILE", options.node_template, "Like this Node")
      .Needs(adds)
      .Excludes(like);
  text("--remove-nodes", "LIST", options.removed_nodes, "Such as a,b,rack-{1..40}");
  text("--remove-selector", "SELECTOR", options.removed_selector, "The nodes with these labels");
  command
      .Switch("--reschedule", options.reschedules, "Place the pods that were first seen bound too")
      .Excludes(check);
  command.When("--since", options.since, "Start from the state at this moment").Excludes(check);
  command.When("--until", options.until, "Read the log up to this one").Excludes(check);
  text("--html", "FILE", options.html, "Write a page with plots over time");
  text("--csv", "FILE", options.csv, "Write the data of those plots");
}

}  // namespace muster
