#include "controller/plan/scale_up.h"

#include <absl/strings/numbers.h>

#include <cmath>

#include "cmd/client/manifests.h"
#include "cmd/plan/report.h"
#include "controller/plan/node_template.h"
#include "store/state/index.h"

namespace muster {
namespace {

struct Options {
  std::vector<std::string> templates;
  std::vector<std::string> like_nodes;
  std::vector<std::string> prices;
  std::string estimator = "best";
  std::vector<std::string> flags_in_order;
};

struct Candidate {
  std::optional<double> cost() const {
    return price ? std::optional(*price * static_cast<double>(plan.nodes)) : std::nullopt;
  }

  std::string name;
  ObjectPtr model;
  std::optional<double> price;
  ScaleUp plan;
};

absl::StatusOr<Estimator> EstimatorOf(std::string_view name) {
  if (name == "basic") return Estimator::kBasic;
  if (name == "ffd") return Estimator::kFirstFitDecreasing;
  if (name == "best") return Estimator::kBest;
  return BadInput("--estimator: {} is not basic, ffd or best", Quoted(name));
}

absl::Status AddTemplates(const std::string& path, std::vector<Candidate>& candidates) {
  ASSIGN_OR_RETURN(const std::vector<Manifest> manifests, ReadManifests({path}));
  for (const auto& [file, manifest] : manifests) {
    const absl::StatusOr<ObjectPtr> model = ReadNodeTemplate(manifest);
    if (!model.ok()) return Failure("{}: {}", file, MessageOf(model.status()));
    const std::string& name = manifest["metadata"]["name"].text();
    candidates.push_back({name.empty() ? file : name, *model});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Candidate>> CandidatesOf(const Options& options, const State& state) {
  if (options.templates.empty() && options.like_nodes.empty())
    return BadInput("give --node-template FILE or --like NODE");
  std::vector<Candidate> candidates;
  auto file = options.templates.begin();
  auto name = options.like_nodes.begin();
  std::vector<std::string> flags = options.flags_in_order;
  std::erase_if(flags, [](const std::string& flag) {
    return !IsOneOf(flag, {"--node-template", "--like"});
  });
  for (size_t i = 0; file != options.templates.end() || name != options.like_nodes.end(); ++i) {
    const bool is_like_next =
        name != options.like_nodes.end() && i < flags.size() && flags[i] == "--like";
    if (file != options.templates.end() && !is_like_next) {
      RETURN_IF_ERROR(AddTemplates(*file++, candidates));
      continue;
    }
    const ObjectPtr& node = state.Find(Key{kNodes, "", *name}.ToString());
    if (node == nullptr) return Failure("--like: there is no node {}", Quoted(*name));
    candidates.push_back({*name++, node});
  }
  if (candidates.empty()) return Failure("--node-template: the file holds no Node");
  if (!options.prices.empty() && options.prices.size() != candidates.size())
    return BadInput("give a --price for each of the {} templates, or none", candidates.size());
  for (size_t i = 0; i < options.prices.size(); ++i) {
    double& price = candidates[i].price.emplace();
    if (!absl::SimpleAtod(options.prices[i], &price) || !std::isfinite(price) || price < 0)
      return BadInput("--price: {} is not a number", Quoted(options.prices[i]));
  }
  return candidates;
}

Json DataOf(const Candidate& candidate) {
  const ScaleUp& plan = candidate.plan;
  Json data = Json::Object({{"template", candidate.name},
                            {"nodes", plan.nodes},
                            {"packed", plan.packed},
                            {"lowerBound", plan.lower_bound},
                            {"pods", plan.pods},
                            {"fitAlready", plan.fit_already},
                            {"daemonsPerNode", plan.daemons},
                            {"unplaceable", Json::Array()},
                            {"reasons", Json::Object()},
                            {"need", Json::Object()}});
  if (candidate.price) data.Slot("cost") = *candidate.cost();
  Json::Members reasons;
  for (const auto& [pod, reason] : plan.unplaceable) {
    data.Slot("unplaceable").mutable_items().emplace_back(pod);
    reasons.push_back({pod, reason});
  }
  data.Slot("reasons") = Json::Object(std::move(reasons));
  for (const ResourceNeed& need : plan.needs) {
    data.Slot("need").Slot(need.resource) =
        Json::Object({{"total", need.total}, {"perNode", need.each_node}, {"nodes", need.nodes}});
  }
  return data;
}

std::string SpellAmount(std::string_view resource, double amount) {
  if (resource == "cpu") return fmt::format("{:g}", amount / 1000);
  return IsMeasuredInBytes(resource) && amount < 9e18 ? FormatBytes(static_cast<int64_t>(amount))
                                                      : fmt::format("{:.0f}", amount);
}

std::vector<Row> NeedTable(const ScaleUp& plan) {
  std::vector<Row> rows = {{"RESOURCE", "NEEDED", "ON EACH NODE", "NODES", "OF THE NEW NODES"}};
  for (const auto& [resource, total, each_node, nodes] : plan.needs) {
    rows.push_back(
        {resource, SpellAmount(resource, total), SpellAmount(resource, each_node),
         std::to_string(nodes),
         Bar(plan.nodes > 0 ? std::optional(total / each_node / plan.nodes) : std::nullopt)});
  }
  return rows;
}

std::vector<Row> UnplaceableTable(const ScaleUp& plan) {
  std::map<std::string_view, std::pair<std::string_view, int64_t>> by_reason;
  for (const auto& [pod, reason] : plan.unplaceable)
    ++by_reason.try_emplace(reason, pod, 0).first->second.second;
  std::vector<Row> rows = {{"UNPLACEABLE", "REASON"}};
  for (const auto& [reason, pods] : by_reason) {
    rows.push_back(
        {Concat(pods.first, pods.second > 1 ? fmt::format(" and {} more", pods.second - 1) : ""),
         std::string(reason)});
  }
  return rows;
}

std::vector<Row> ComparisonTable(const std::vector<Candidate>& candidates) {
  std::vector<Row> rows = {{"TEMPLATE", "LOWER BOUND", "PACKED", "NODES", "UNPLACEABLE", "COST"}};
  for (const Candidate& each : candidates) {
    const ScaleUp& plan = each.plan;
    rows.push_back({each.name, std::to_string(plan.lower_bound), std::to_string(plan.packed),
                    std::to_string(plan.nodes), std::to_string(plan.unplaceable.size()),
                    each.price ? fmt::format("{:g}", *each.cost()) : "-"});
  }
  return rows;
}

std::string AnswerOf(const Candidate& best) {
  const ScaleUp& plan = best.plan;
  const int64_t placed = plan.pods - std::ssize(plan.unplaceable);
  if (plan.pods == 0) return "Add no nodes: no pod is waiting.";
  const std::string pods =
      placed == plan.pods
          ? Concat("all of the ", Counted(plan.pods, "waiting pod"))
          : Concat(std::to_string(placed), " of the ", Counted(plan.pods, "waiting pod"));
  return plan.nodes == 0 ? Concat("Add no nodes: ", pods, " can be placed on those that are there.")
                         : Concat("Add ", Counted(plan.nodes, "node"), " like ", best.name,
                                  " to place ", pods, ".");
}

absl::StatusOr<PlanReport> Plan(const Options& options, LoadedSite& loaded) {
  Site& site = *loaded.site;
  ASSIGN_OR_RETURN(const Estimator estimator, EstimatorOf(options.estimator));
  ASSIGN_OR_RETURN(std::vector<Candidate> candidates, CandidatesOf(options, site.state()));
  ASSIGN_OR_RETURN(const std::vector<ClassifiedPod> pods, PodsToPlace(site, loaded.workloads));
  Json::Array compared;
  for (Candidate& each : candidates) {
    each.plan = PlanScaleUp(site, pods, each.model, estimator);
    compared.push_back(DataOf(each));
  }
  const Candidate& best = *std::ranges::min_element(candidates, {}, [](const Candidate& each) {
    return std::tuple(each.plan.unplaceable.size(), each.cost(), each.plan.nodes);
  });
  PlanReport report{
      DataOf(best),
      {UnplaceableTable(best.plan), NeedTable(best.plan), ComparisonTable(candidates)},
      AnswerOf(best)};
  if (candidates.size() > 1) report.data.Slot("templates") = std::move(compared);
  return report;
}

}  // namespace

void AddScaleUp(Command& plan) {
  Command command =
      plan.Add("scale-up", "How many nodes the waiting pods need",
               {"muster plan scale-up --like node-7",
                "muster plan scale-up --node-template large.yaml -f deployment.yaml",
                "muster plan scale-up --like small-1 --price 0.1 --like large-1 --price 0.35"});
  auto& options = command.Keep<Options>();
  TakesManifests(command, Plans(command, [&options, command](LoadedSite& loaded) {
                   options.flags_in_order = command.FlagsInOrder();
                   return Plan(options, loaded);
                 }));
  command.Texts("--node-template", "FILE", options.templates, "Node manifests, to compare");
  command.Texts("--like", "NODE", options.like_nodes, "Or nodes of the cluster");
  command.Texts("--price", "NUMBER", options.prices, "Of one node of each, in their order");
  command.Text("--estimator", "NAME", options.estimator,
               "For the packed count: basic, ffd or best");
}

}  // namespace muster
