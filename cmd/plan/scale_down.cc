#include "controller/plan/scale_down.h"

#include <absl/strings/numbers.h>

#include "cmd/plan/report.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/state/index.h"

namespace muster {
namespace {

struct Options {
  std::string threshold = "0.5";
  std::vector<std::string> nodes;
  std::vector<std::string> zones;
};

absl::StatusOr<std::vector<ObjectPtr>> LostNodes(const Options& options, const State& state) {
  std::vector<ObjectPtr> nodes = state.List(Concat(kNodes, "/"));
  const auto zone_of = [](const ObjectPtr& node) { return node->metadata().Label(kZoneLabel); };
  for (const std::string& name : options.nodes) {
    if (state.Find(Key{kNodes, "", name}.ToString()) == nullptr)
      return Failure("--node: there is no node {}", Quoted(name));
  }
  for (const std::string& zone : options.zones) {
    if (std::ranges::none_of(nodes, [&](const ObjectPtr& node) { return zone_of(node) == zone; }))
      return Failure("--zone: no node has the label {}={}", kZoneLabel, zone);
  }
  std::erase_if(nodes, [&](const ObjectPtr& node) {
    return !Contains(options.nodes, node->name()) && !Contains(options.zones, zone_of(node));
  });
  return nodes;
}

Json DataOf(std::optional<double> share) { return share ? Json(*share) : Json(); }

Json DataOf(const ScaleDown& plan) {
  Json::Array moves;
  Json::Array stranded;
  for (const Move& move : plan.moves) {
    const std::string_view from = NodeOfPod(move.pod.object->bytes);
    move.to.empty()
        ? stranded.push_back(
              Json::Object({{"pod", NameOf(move.pod)}, {"from", from}, {"reason", move.why_not}}))
        : moves.push_back(
              Json::Object({{"pod", NameOf(move.pod)}, {"from", from}, {"to", move.to}}));
  }
  Json::Array blocked;
  for (const auto& [node, reason] : plan.blocked)
    blocked.push_back(Json::Object({{"node", node}, {"reason", reason}}));
  Json::Array reservations;
  for (const Reservation& each : plan.reservations) {
    reservations.push_back(Json::Object({{"node", each.node},
                                         {"reservation", DataOf(each.overall())},
                                         {"cpu", DataOf(each.cpu)},
                                         {"memory", DataOf(each.memory)},
                                         {"gpu", DataOf(each.gpus)},
                                         {"pods", each.pods}}));
  }
  Json data =
      Json::Object({{"remove", Json::List(plan.remove)}, {"warnings", Json::List(plan.warnings)}});
  data.Slot("moves") = std::move(moves);
  data.Slot("stranded") = std::move(stranded);
  data.Slot("blocked") = std::move(blocked);
  data.Slot("reservations") = std::move(reservations);
  return data;
}

// The nodes that can go, and those that stay, each the emptiest first.
std::vector<std::vector<Row>> NodeTables(ScaleDown plan, bool is_loss) {
  std::ranges::stable_sort(plan.reservations, {}, &Reservation::overall);
  StringMap<std::string> reasons;
  for (const auto& [node, reason] : plan.blocked) reasons[node] = reason;
  const StringSet removed(plan.remove.begin(), plan.remove.end());
  std::vector<Row> going = {{is_loss ? "LOST" : "CAN GO", "RESERVED", "PODS"}};
  std::vector<Row> staying = {{"STAYS", "RESERVED", "PODS", "BECAUSE"}};
  for (const Reservation& each : plan.reservations) {
    Row row = {each.node, Bar(each.overall()), std::to_string(each.pods)};
    if (removed.contains(each.node) || (is_loss && reasons.contains(each.node))) {
      going.push_back(std::move(row));
    } else if (!is_loss) {
      row.push_back(reasons[each.node]);
      staying.push_back(std::move(row));
    }
  }
  return {std::move(staying), std::move(going)};
}

PlanReport LossReport(const ScaleDown& plan, size_t nodes) {
  PlanReport report{DataOf(plan), NodeTables(plan, true)};
  std::vector<Row>& warnings = report.tables.emplace_back(1, Row{"BEWARE"});
  for (const std::string& warning : plan.warnings) warnings.push_back({warning});
  std::vector<Row>& stranded = report.tables.emplace_back(1, Row{"FITS NOWHERE", "REASON"});
  for (const Move& move : plan.moves) {
    if (move.to.empty()) stranded.push_back({NameOf(move.pod), move.why_not});
  }
  report.data.Slot("survives") = plan.blocked.empty();
  const std::string lost = Concat("without ", Counted(nodes, "node"), ", ");
  const std::string pods = Counted(std::ssize(plan.moves), "displaced pod");
  report.answer = plan.blocked.empty() ? Concat("Yes: ", lost, "there is room for ", pods, ".")
                                       : fmt::format("No: {}{} of {} would fit nowhere.", lost,
                                                     stranded.size() - 1, pods);
  return report;
}

absl::StatusOr<PlanReport> Plan(const Options& options, LoadedSite& loaded) {
  Site& site = *loaded.site;
  double threshold = 0;
  if (!absl::SimpleAtod(options.threshold, &threshold) || !(threshold >= 0 && threshold <= 1))
    return BadInput("--threshold: {} is not a number from 0 to 1", Quoted(options.threshold));
  const std::vector<ObjectPtr> pods = site.state().List(Concat(kPods, "/"));
  if (const auto waiting =
          std::ranges::count_if(pods, [](const ObjectPtr& pod) { return AwaitsNode(*pod); }))
    site.Note(Concat("No room is kept for ", Counted(waiting, "waiting pod"), "."));
  if (!options.nodes.empty() || !options.zones.empty()) {
    ASSIGN_OR_RETURN(const std::vector<ObjectPtr> nodes, LostNodes(options, site.state()));
    return LossReport(PlanLoss(site, nodes, loaded.now), nodes.size());
  }
  const ScaleDown plan = PlanScaleDown(site, threshold, loaded.now);
  const std::string nodes = Counted(std::ssize(plan.reservations), "node");
  return PlanReport{DataOf(plan), NodeTables(plan, false),
                    plan.reservations.empty() ? "Nothing can go: the cluster has no nodes."
                    : plan.remove.empty()     ? Concat("None of the ", nodes, " can go.")
                                          : fmt::format("{} of {} can go together, which moves {}.",
                                                        plan.remove.size(), nodes,
                                                        Counted(std::ssize(plan.moves), "pod"))};
}

}  // namespace

void AddScaleDown(Command& plan) {
  Command command =
      plan.Add("scale-down", "Which nodes can go together, or whether a loss is survived",
               {"muster plan scale-down", "muster plan scale-down --threshold 0.7 -o wide",
                "muster plan scale-down --zone eu-west-1a"});
  auto& options = command.Keep<Options>();
  Plans(command, [&](LoadedSite& loaded) { return Plan(options, loaded); });
  const Flag threshold = command.Text("--threshold", "SHARE", options.threshold,
                                      "A node that is reserved beyond this stays; by default 0.5");
  command.Texts("--node", "NAME", options.nodes, "Do we survive losing these nodes?")
      .Excludes(threshold);
  command.Texts("--zone", "NAME", options.zones, "Or these zones?").Excludes(threshold);
}

}  // namespace muster
