#include "controller/scheduler/policy/plugin_args.h"

#include <map>
#include <set>

#include "controller/scheduler/policy/plugin_sets.h"
#include "store/base/text.h"
#include "store/codec/from_json.h"
#include "store/codec/protobuf.h"
#include "store/codec/to_json.h"
#include "store/rules/pod/validate_parts.h"

namespace muster {
namespace {

// Each reader of arguments returns those that are worth keeping, or null.

// Returns null for cpu and memory alike, which an empty list stands for too.
Json ReadResources(const Setting& list, int32_t max_weight,
                   std::vector<Profile::ScoredResource>& resources) {
  const std::vector<Setting> entries = list.Items();
  if (entries.size() > kMaxScoredResources)
    list.Refuse(fmt::format("Muster scores at most {} resources", kMaxScoredResources));
  if (entries.empty()) return {};
  resources.clear();
  Json kept;
  for (const Setting& entry : entries) {
    entry.AllowOnly({"name", "weight"});
    const std::string& name = entry["name"].RequiredText();
    const int32_t weight = std::max(1, entry["weight"].Integer(0, 0, max_weight));
    resources.push_back({name, weight});
    kept.mutable_items().push_back(Json::Object({{"name", name}}));
    if (weight > 1) kept.mutable_items().back().Slot("weight") = weight;
  }
  const Json usual =
      Json::Array{Json::Object({{"name", "cpu"}}), Json::Object({{"name", "memory"}})};
  return kept == usual ? Json() : kept;
}

void Keep(Json& kept, std::string_view name, Json value) {
  if (!value.is_null()) kept.Slot(name) = std::move(value);
}

// The score runs straight from point to point, and level before the first and after the last.
Json ReadShape(const Setting& ratio, std::array<int32_t, 101>& score_by_use) {
  ratio.AllowOnly({"shape"});
  Json points;
  int32_t last_use = -1;
  for (const Setting& point : ratio["shape"].Items()) {
    point.AllowOnly({"utilization", "score"});
    const int32_t use = point["utilization"].Integer(0, 0, 100);
    const int32_t tenths = point["score"].Integer(0, 0, 10);
    if (use <= last_use) point["utilization"].Refuse("must be above that of the point before");
    const int32_t score = tenths * 10;
    const int32_t from = last_use < 0 ? score : score_by_use.at(last_use);
    for (int32_t at = last_use + 1; at <= 100; ++at) {
      score_by_use.at(at) =
          at < use ? from + (score - from) * (at - last_use) / (use - last_use) : score;
    }
    last_use = use;
    points.mutable_items().push_back(Json::Object({{"utilization", use}, {"score", tenths}}));
  }
  if (points.is_null()) ratio["shape"].Refuse("needs at least one point");
  return Json::Object({{"shape", points}});
}

Json ReadStrategy(const Setting& strategy, Profile& profile) {
  if (!strategy.is_given()) return {};
  strategy.AllowOnly({"type", "resources", "requestedToCapacityRatio"});
  const std::string_view type =
      strategy["type"].Choice({"LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"});
  Json kept;
  Keep(kept, "resources", ReadResources(strategy["resources"], 100, profile.scored_resources));
  const Setting ratio = strategy["requestedToCapacityRatio"];
  if (type == "RequestedToCapacityRatio") {
    profile.strategy = Profile::Strategy::kRequestedToCapacityRatio;
    kept.Slot("requestedToCapacityRatio") = ReadShape(ratio, profile.score_by_use);
  } else if (ratio.is_given()) {
    std::array<int32_t, 101> unused{};
    ReadShape(ratio, unused);
  }
  if (type == "MostAllocated") profile.strategy = Profile::Strategy::kMostAllocated;
  if (type != "LeastAllocated" || !kept.is_null()) kept.Slot("type") = type;
  return kept;
}

std::string_view CheckResourceGroup(std::string_view group) {
  return Has(group, "/") ? "a group is the part before the slash" : CheckQualifiedName(group);
}

Json ReadNameSet(const Setting& list, NameCheck check, std::vector<std::string>& names) {
  std::set<std::string> sorted;
  for (const Setting& name : list.Items()) sorted.insert(name.RequiredText(check));
  names.assign(sorted.begin(), sorted.end());
  return names.empty() ? Json() : Json::List(names);
}

Json ReadFit(const Setting& args, Profile& profile) {
  args.AllowOnly(
      {"apiVersion", "kind", "scoringStrategy", "ignoredResources", "ignoredResourceGroups"});
  Json kept;
  Keep(kept, "scoringStrategy", ReadStrategy(args["scoringStrategy"], profile));
  Keep(kept, "ignoredResources",
       ReadNameSet(args["ignoredResources"], CheckQualifiedName, profile.ignored_resources));
  Keep(kept, "ignoredResourceGroups",
       ReadNameSet(args["ignoredResourceGroups"], CheckResourceGroup,
                   profile.ignored_resource_groups));
  return kept;
}

Json ReadBalance(const Setting& args, Profile& profile) {
  args.AllowOnly({"apiVersion", "kind", "resources"});
  std::vector<Profile::ScoredResource> resources;
  Json kept;
  Keep(kept, "resources", ReadResources(args["resources"], 1, resources));
  if (kept.is_null()) return kept;
  profile.balanced_resources.clear();
  for (const Profile::ScoredResource& each : resources) {
    if (Contains(profile.balanced_resources, each.name))
      args["resources"].Refuse(Concat(Quoted(each.name), " is listed twice"));
    profile.balanced_resources.push_back(each.name);
  }
  return kept;
}

Json ReadPodAffinity(const Setting& args, Profile& profile) {
  constexpr std::string_view kWeight = "hardPodAffinityWeight";
  constexpr std::string_view kIgnore = "ignorePreferredTermsOfExistingPods";
  args.AllowOnly({"apiVersion", "kind", kWeight, kIgnore});
  profile.hard_pod_affinity_weight = args[kWeight].Integer(1, 0, 100);
  profile.ignores_preferences_of_bound_pods = args[kIgnore].Boolean();
  Json kept;
  if (profile.hard_pod_affinity_weight != 1) kept.Slot(kWeight) = profile.hard_pod_affinity_weight;
  if (profile.ignores_preferences_of_bound_pods) kept.Slot(kIgnore) = true;
  return kept;
}

SpreadShape ReadConstraint(const Setting& constraint) {
  constraint.AllowOnly({"topologyKey", "maxSkew", "whenUnsatisfiable", "minDomains",
                        "nodeAffinityPolicy", "nodeTaintsPolicy", "labelSelector",
                        "matchLabelKeys"});
  if (constraint["labelSelector"].is_given())
    constraint["labelSelector"].Refuse("must be left out; a pod's Services and owner give it");
  // Kubernetes puts that selector in the place of whatever these keys would select.
  for (const Setting& key : constraint["matchLabelKeys"].Items()) key.Text();
  if (!constraint["maxSkew"].is_given()) constraint["maxSkew"].Refuse("is required");
  const Setting::Names policies = {"Honor", "Ignore"};
  return {.topology_key = constraint["topologyKey"].RequiredText(CheckQualifiedName),
          .max_skew = constraint["maxSkew"].Integer(1, 1),
          .is_required = constraint["whenUnsatisfiable"].Choice(
                             {"DoNotSchedule", "ScheduleAnyway"}) == "DoNotSchedule",
          .min_domains = constraint["minDomains"].Integer(1, 1),
          .honours_node_affinity =
              constraint["nodeAffinityPolicy"].Choice(policies, "Honor") == "Honor",
          .honours_taints = constraint["nodeTaintsPolicy"].Choice(policies, "Ignore") == "Honor"};
}

Json Spelling(const SpreadShape& shape) {
  Json kept =
      Json::Object({{"topologyKey", shape.topology_key},
                    {"maxSkew", shape.max_skew},
                    {"whenUnsatisfiable", shape.is_required ? "DoNotSchedule" : "ScheduleAnyway"}});
  if (shape.min_domains > 1) kept.Slot("minDomains") = shape.min_domains;
  if (!shape.honours_node_affinity) kept.Slot("nodeAffinityPolicy") = "Ignore";
  if (shape.honours_taints) kept.Slot("nodeTaintsPolicy") = "Honor";
  return kept;
}

Json ReadSpread(const Setting& args, Profile& profile) {
  args.AllowOnly({"apiVersion", "kind", "defaultingType", "defaultConstraints"});
  const std::vector<Setting> constraints = args["defaultConstraints"].Items();
  if (args["defaultingType"].Choice({"System", "List"}, "System") == "System") {
    if (!constraints.empty()) args["defaultingType"].Refuse("must be List with defaultConstraints");
    return {};
  }
  Json kept = Json::Object({{"defaultingType", "List"}});
  std::vector<SpreadShape>& shapes = profile.default_spread.emplace();
  std::set<std::pair<std::string, bool>> seen;
  for (const Setting& constraint : constraints) {
    const SpreadShape& shape = shapes.emplace_back(ReadConstraint(constraint));
    if (!seen.emplace(shape.topology_key, shape.is_required).second)
      constraint.Refuse("an earlier one has the same topologyKey and whenUnsatisfiable");
    kept.Slot("defaultConstraints").mutable_items().push_back(Spelling(shape));
  }
  return kept;
}

// A pod may hold terms that can match no node, but a profile may not.
void ValidateValues(const corev1::NodeSelectorTerm& term, const Setting& at) {
  for (const corev1::NodeSelectorRequirement& each : term.match_expressions()) {
    const bool compares = IsOneOf(each.operator_(), {"Gt", "Lt"});
    for (const std::string& value : each.values()) {
      if (!CheckLabelValue(value).empty() || (compares && !ParseInteger<int64_t>(value))) {
        at.Refuse(Concat(Quoted(value), ", the value for ", Quoted(each.key()), ", is not a ",
                         compares ? "whole number" : "label value"));
      }
    }
  }
}

Json ReadNodeAffinity(const Setting& args, Profile& profile) {
  args.AllowOnly({"apiVersion", "kind", "addedAffinity"});
  const Setting added = args["addedAffinity"];
  if (!added.is_given()) return {};
  const Type& type = TypeOf<corev1::NodeAffinity>();
  const absl::StatusOr<Decoded> decoded = FromTree(type, added.json());
  if (!decoded.ok()) added.Refuse(MessageOf(decoded.status()));
  if (!decoded.ok()) return {};
  for (const std::string& complaint : decoded->complaints) added.Refuse(complaint);

  const auto affinity = Parse<corev1::NodeAffinity>(decoded->bytes);
  std::vector<Cause> causes;
  ValidateNodeAffinity(affinity, Path(causes));
  for (const Cause& cause : causes) added[cause.field].Refuse(cause.message);
  for (const auto& term :
       affinity.required_during_scheduling_ignored_during_execution().node_selector_terms())
    ValidateValues(term, added);
  for (const auto& each : affinity.preferred_during_scheduling_ignored_during_execution())
    ValidateValues(each.preference(), added);
  profile.added_affinity = NodeAffinity::Read(affinity);
  if (decoded->bytes.empty()) return {};
  return Json::Object({{"addedAffinity", ToTree(type, decoded->bytes)}});
}

// Arguments that limit how long Kubernetes waits or how many nodes it tries.
void CheckInertArgs(std::string_view plugin, const Setting& args) {
  if (plugin == "DefaultPreemption") {
    args.AllowOnly(
        {"apiVersion", "kind", "minCandidateNodesPercentage", "minCandidateNodesAbsolute"});
    const int32_t percentage = args["minCandidateNodesPercentage"].Integer(10, 0, 100);
    if (args["minCandidateNodesAbsolute"].Integer(100, 0) == 0 && percentage == 0)
      args.Refuse("minCandidateNodesPercentage and minCandidateNodesAbsolute cannot both be 0");
  } else if (plugin == "VolumeBinding") {
    args.AllowOnly({"apiVersion", "kind", "bindTimeoutSeconds", "shape"});
    args["bindTimeoutSeconds"].Integer(0, 0);
    if (!args["shape"].Items().empty())
      args["shape"].Refuse("Muster does not score storage capacity");
  } else if (plugin == "DynamicResources") {
    args.AllowOnly({"apiVersion", "kind", "filterTimeout"});
    args["filterTimeout"].CheckDuration();
  } else if (plugin == "Coscheduling") {
    args.AllowOnly({"apiVersion", "kind", "permitWaitingTimeSeconds", "podGroupBackoffSeconds"});
    args["permitWaitingTimeSeconds"].Integer(0, 0);
    args["podGroupBackoffSeconds"].Integer(0, 0);
  } else {
    args.AllowOnly({"apiVersion", "kind"});
  }
}

Json ReadArgs(std::string_view plugin, const Setting& args, Profile& profile) {
  const std::string kind = Concat(plugin, "Args");
  args["apiVersion"].Choice({kSchedulerConfigVersion}, kSchedulerConfigVersion);
  args["kind"].Choice({kind}, kind);
  if (plugin == "NodeResourcesFit") return ReadFit(args, profile);
  if (plugin == "NodeResourcesBalancedAllocation") return ReadBalance(args, profile);
  if (plugin == "InterPodAffinity") return ReadPodAffinity(args, profile);
  if (plugin == "PodTopologySpread") return ReadSpread(args, profile);
  if (plugin == "NodeAffinity") return ReadNodeAffinity(args, profile);
  CheckInertArgs(plugin, args);
  return {};
}

}  // namespace

Json ReadPluginArgs(const Setting& plugin_config, Profile& profile) {
  std::map<std::string, Json> by_plugin;
  for (const Setting& entry : plugin_config.Items()) {
    entry.AllowOnly({"name", "args"});
    CheckPluginName(entry["name"]);
    const std::string& name = entry["name"].Text();
    if (by_plugin.contains(name)) entry["name"].Refuse(Concat(name, " is listed twice"));
    by_plugin[name] = ReadArgs(name, entry["args"], profile);
  }
  Json kept;
  for (const auto& [name, args] : by_plugin) {
    if (!args.is_null())
      kept.mutable_items().push_back(Json::Object({{"name", name}, {"args", args}}));
  }
  return kept;
}

}  // namespace muster
