#include "controller/scheduler/policy/plugin_sets.h"

#include <map>

#include "store/base/text.h"

namespace muster {
namespace {

// A plugin and the extension points at which Kubernetes can run it.
struct Extension {
  bool Extends(std::string_view point) const {
    return point == "multiPoint" || Contains(Split(points, ' '), point);
  }

  std::string_view name;
  std::string_view points;
};

constexpr auto kExtensions = std::to_array<Extension>({
    {"SchedulingGates", "preEnqueue"},
    {"PrioritySort", "queueSort"},
    {"NodeUnschedulable", "filter"},
    {"NodeName", "filter"},
    {"TaintToleration", "filter preScore score"},
    {"NodeAffinity", "preFilter filter preScore score"},
    {"NodePorts", "preFilter filter"},
    {"NodeResourcesFit", "preFilter filter preScore score"},
    {"VolumeRestrictions", "preFilter filter"},
    {"NodeVolumeLimits", "preFilter filter"},
    {"VolumeBinding", "preFilter filter preScore score reserve preBind"},
    {"VolumeZone", "preFilter filter"},
    {"PodTopologySpread", "preFilter filter preScore score"},
    {"InterPodAffinity", "preFilter filter preScore score"},
    {"DynamicResources", "preEnqueue preFilter filter postFilter reserve preBind"},
    {"DefaultPreemption", "preEnqueue postFilter"},
    {"NodeResourcesBalancedAllocation", "preScore score"},
    {"ImageLocality", "score"},
    {"DefaultBinder", "bind"},
    {"Coscheduling", "queueSort preFilter postFilter reserve permit postBind"},
});

// Older files still switch these off, which is no more than the truth.
const Setting::Names kRetired = {"AzureDiskLimits",
                                 "CinderLimits",
                                 "EBSLimits",
                                 "GCEPDLimits",
                                 "NodePreferAvoidPods",
                                 "NodeResourcesLeastAllocated",
                                 "NodeResourcesMostAllocated",
                                 "SelectorSpread"};

const Setting::Names kPoints = {"multiPoint", "preEnqueue", "queueSort", "preFilter", "filter",
                                "postFilter", "preScore",   "score",     "reserve",   "permit",
                                "preBind",    "bind",       "postBind"};

// At `point`, Kubernetes cannot run these plugins unless they also run at `needed`.
struct Dependency {
  std::string_view point;
  std::string_view needed;
  std::string_view plugins;
};

constexpr auto kDependencies = std::to_array<Dependency>({
    {"filter", "preFilter",
     "NodePorts NodeResourcesFit VolumeRestrictions VolumeBinding PodTopologySpread "
     "InterPodAffinity"},
    {"score", "preScore", "TaintToleration PodTopologySpread InterPodAffinity"},
    {"filter", "reserve", "VolumeBinding"},
    {"filter", "preBind", "VolumeBinding"},
});

using Weights = std::map<std::string_view, int32_t>;  // Of the plugins that run, by name.

const Extension* FindExtension(std::string_view name) {
  const auto* at = std::ranges::find(kExtensions, name, &Extension::name);
  return at != kExtensions.end() ? at : nullptr;
}

Weights DefaultWeights() {
  Weights weights;
  for (const Extension& each : kExtensions) weights[each.name] = 0;
  const Profile usual;
  for (size_t i = 0; i < kPluginNames.size(); ++i)
    weights[kPluginNames.at(i)] = usual.weights.at(i);
  return weights;
}

// What runs at `point`, given what it inherits and the file's lists for it.
Weights Merged(Weights running, std::string_view point, const Setting& lists) {
  lists.AllowOnly({"enabled", "disabled"});
  std::erase_if(running,
                [&](const auto& each) { return !FindExtension(each.first)->Extends(point); });
  for (const Setting& entry : lists["disabled"].Items()) {
    entry.AllowOnly({"name", "weight"});
    entry["weight"].Integer(0);
    const std::string& name = entry["name"].Text();
    if (name == "*") {
      running.clear();
    } else if (!IsOneOf(name, kRetired)) {
      CheckPluginName(entry["name"]);
      running.erase(name);
    }
  }
  Weights enabled;
  for (const Setting& entry : lists["enabled"].Items()) {
    entry.AllowOnly({"name", "weight"});
    CheckPluginName(entry["name"]);
    const Extension* plugin = FindExtension(entry["name"].Text());
    if (plugin == nullptr) continue;
    if (!plugin->Extends(point))
      entry["name"].Refuse(Concat(plugin->name, " does not run at ", point));
    // An entry without a weight has 1, and not the weight that it replaces.
    const int32_t weight = std::max(1, entry["weight"].Integer(0, 0, kMaxPluginWeight));
    if (!enabled.emplace(plugin->name, weight).second)
      entry["name"].Refuse(Concat(plugin->name, " is listed twice"));
  }
  enabled.merge(running);
  return enabled;
}

void CheckWorkable(const std::map<std::string_view, Weights>& running, const Setting& plugins) {
  if (running.at("queueSort").empty()) plugins["queueSort"].Refuse("PrioritySort is required");
  if (running.at("bind").empty()) plugins["bind"].Refuse("DefaultBinder is required");
  for (const auto& [point, needed, names] : kDependencies) {
    for (const std::string_view name : Split(names, ' ')) {
      if (running.at(point).contains(name) && !running.at(needed).contains(name))
        plugins[needed].Refuse(Concat(name, " must run here, since it runs at ", point));
    }
  }
}

// The point that decides `Profile::Runs`. Nothing for a plugin that only scores.
std::string_view ActingPoint(std::string_view name) {
  if (name == NameOf(Plugin::kDefaultPreemption)) return "postFilter";
  if (name == NameOf(Plugin::kCoscheduling)) return "permit";
  return FindExtension(name)->Extends("filter") ? "filter" : "";
}

Json Spelling(const Profile& profile) {
  const Profile usual;
  Json plugins;
  for (size_t i = 0; i < kPluginNames.size(); ++i) {
    const std::string_view name = kPluginNames.at(i);
    Json entry = Json::Object({{"name", name}});
    if (profile.switched_off[i])
      plugins.Slot(ActingPoint(name)).Slot("disabled").mutable_items().push_back(entry);
    const int32_t weight = profile.weights.at(i);
    if (weight == usual.weights.at(i)) continue;
    if (weight > 0) entry.Slot("weight") = weight;
    plugins.Slot("score")
        .Slot(weight > 0 ? "enabled" : "disabled")
        .mutable_items()
        .push_back(entry);
  }
  return plugins;
}

}  // namespace

Json ReadPluginSets(const Setting& plugins, Profile& profile) {
  plugins.AllowOnly(kPoints);
  const Weights everywhere = Merged(DefaultWeights(), "multiPoint", plugins["multiPoint"]);
  std::map<std::string_view, Weights> running;
  for (const std::string_view point : kPoints)
    running[point] = Merged(everywhere, point, plugins[point]);
  CheckWorkable(running, plugins);

  const Profile usual;
  for (size_t i = 0; i < kPluginNames.size(); ++i) {
    const std::string_view name = kPluginNames.at(i);
    const std::string_view point = ActingPoint(name);
    profile.switched_off[i] = !point.empty() && !running.at(point).contains(name);
    // VolumeBinding may be given a weight, but scores only behind a feature gate.
    const bool scores = usual.weights.at(i) > 0 && running.at("score").contains(name);
    profile.weights.at(i) = scores ? running.at("score").at(name) : 0;
  }
  return Spelling(profile);
}

void CheckPluginName(const Setting& name) {
  if (FindExtension(name.RequiredText()) == nullptr)
    name.Refuse(Concat("Muster has no plugin ", Quoted(name.Text())));
}

}  // namespace muster
