#include "manifest_maker.h"

#include <fmt/format.h>

#include "store/base/text.h"

// Where one expression draws twice, the compiler chooses the order. A seed still repeats a run of
// the same build.
namespace muster {
namespace {

constexpr std::string_view kZone = "topology.kubernetes.io/zone";
constexpr std::string_view kHost = "kubernetes.io/hostname";
constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

// Nothing if `value` is empty.
std::string Member(std::string_view key, std::string_view value) {
  return value.empty() ? "" : Concat(key, ": ", value, ", ");
}

std::string Braced(std::string_view members) {
  return members.empty() ? "" : Concat("{", members, "}");
}

}  // namespace

std::string ManifestMaker::MaybeList(int times, std::string_view name, Part part) {
  if (!OneIn(times)) return "";
  std::string items = (this->*part)();
  if (OneIn(3)) items += ", " + (this->*part)();
  return Concat(name, ": [", items, "], ");
}

std::string ManifestMaker::NodeName() { return fmt::format("node-{}", Below(node_names_)); }

std::string ManifestMaker::NodeLabels(std::string_view name, std::string_view absent) {
  return Concat("{", Member(kHost, OneIn(12) ? Pick({absent, "twin"}) : std::string(name)),
                Member(kZone, Pick({"a", "a", "b", "b", "c", "c", absent})),
                Member("rack", Pick({"'1'", "'2'", "'3'", "'4'", "'5'", "''", absent})),
                Member("disk", Pick({"ssd", "ssd", "hdd", absent})), "}");
}

std::string ManifestMaker::PodLabels(std::string_view absent) {
  return Concat("{", Member("app", OneIn(10) ? std::string(absent) : App()),
                Member("tier", Pick({"front", "back", absent, absent})), "}");
}

std::string ManifestMaker::NodeSpec() {
  std::string taints;
  if (OneIn(7))
    taints += fmt::format("{{key: team, value: {}, effect: {}}}, ", Pick({"red", "blue"}),
                          Pick({"NoSchedule", "NoExecute"}));
  for (const char* key : {"slow", "old"}) {
    if (OneIn(6)) taints += fmt::format("{{key: {}, effect: PreferNoSchedule}}, ", key);
  }
  return fmt::format("{{unschedulable: {}, taints: [{}]}}", OneIn(14), taints);
}

std::string ManifestMaker::Allocatable() {
  std::string amounts =
      fmt::format("pods: {}, cpu: {}, memory: {}, ephemeral-storage: {}Gi", 2 + Below(7),
                  OneIn(20) ? "0" : Pick({"2", "3", "4", "4", "7900m"}),
                  OneIn(20) ? "0" : Pick({"2Gi", "4Gi", "4Gi", "7000000001", "2Ti"}), Below(4));
  for (int i = 0; i < kExtendedResources; ++i) {
    if (OneIn(3)) amounts += fmt::format(", x.io/r{}: {}", i, Below(4));
  }
  return Braced(amounts);
}

std::string ManifestMaker::Images() {
  std::string images;
  for (const char* names : {"'small:latest'", "'large:1', 'host:80/large:latest'"}) {
    if (OneIn(2))
      images +=
          fmt::format("{{names: [{}], sizeBytes: {}}}, ", names, (1 + Below(4)) * 400'000'009);
  }
  return Concat("[", images, "]");
}

std::string ManifestMaker::Container() {
  std::string limits;
  if (OneIn(5)) limits = fmt::format("x.io/r{}: 1", Below(kExtendedResources));
  std::string port;
  if (OneIn(10))
    port = fmt::format("[{{containerPort: 80, hostPort: {}, {}}}]", 80 + containers_,
                       Pick({"", "", "protocol: UDP", "hostIP: 10.0.0.1", "hostIP: 10.0.0.2"}));
  const std::string requests =
      Concat(Member("cpu", Pick({"", "0", "100m", "300m", "700m", "1", "1500m"})),
             Member("memory", Pick({"", "0", "100Mi", "512Mi", "1Gi", "1200000007"})),
             Member("ephemeral-storage", OneIn(12) ? "1Gi" : ""));
  return fmt::format("name: c{}, image: '{}', {}resources: {{requests: {{{}}}, limits: {{{}}}}}",
                     containers_++, Pick({"small", "large:1", "large:2", "host:80/large"}),
                     Member("ports", port), requests, limits);
}

std::string ManifestMaker::NodeTerm() {
  if (OneIn(6)) {
    const auto field = [&] {
      return fmt::format("{{key: metadata.name, operator: {}, values: [{}]}}, ",
                         Pick({"In", "In", "NotIn"}), NodeName());
    };
    return Concat("{matchFields: [", field(), OneIn(4) ? field() : "", "]}");
  }
  return Concat(
      "{matchExpressions: [{",
      Pick({"key: topology.kubernetes.io/zone, operator: In, values: [a, b]",
            "key: topology.kubernetes.io/zone, operator: NotIn, values: [a]",
            "key: disk, operator: Exists", "key: disk, operator: DoesNotExist",
            "key: rack, operator: Gt, values: ['2']", "key: rack, operator: Lt, values: ['4']"}),
      "}]}");
}

std::string ManifestMaker::PreferredNodeTerm() {
  return fmt::format("{{weight: {}, preference: {}}}", 1 + Below(100), NodeTerm());
}

std::string ManifestMaker::PodSelector() {
  if (!OneIn(3)) return Concat("{matchLabels: {app: ", App(), "}}");
  return Pick({"{matchExpressions: [{key: app, operator: In, values: [web, db]}]}",
               "{matchExpressions: [{key: app, operator: NotIn, values: [web, cache]}]}",
               "{matchExpressions: [{key: tier, operator: Exists}]}",
               "{matchExpressions: [{key: tier, operator: DoesNotExist}]}",
               "{matchLabels: {app: web, tier: front}}", "{}", "null"});
}

std::string ManifestMaker::PodTerm() {
  return fmt::format(
      "{{topologyKey: {}, labelSelector: {}, {}}}", Pick({kHost, kHost, kZone, "rack"}),
      PodSelector(),
      Pick({"", "", "", "namespaces: [blue, default]", "namespaceSelector: {}",
            "namespaceSelector: {matchLabels: {stage: live}}",
            "namespaces: [green], namespaceSelector: {matchLabels: {stage: test}}"}));
}

std::string ManifestMaker::PreferredPodTerm() {
  return fmt::format("{{weight: {}, podAffinityTerm: {}}}", 1 + Below(100), PodTerm());
}

std::string ManifestMaker::Affinity() {
  std::string to_nodes =
      Member(kRequired, Braced(MaybeList(5, "nodeSelectorTerms", &ManifestMaker::NodeTerm)));
  to_nodes += MaybeList(4, kPreferred, &ManifestMaker::PreferredNodeTerm);
  std::string affinity = Member("nodeAffinity", Braced(to_nodes));
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    std::string terms = MaybeList(7, kRequired, &ManifestMaker::PodTerm);
    terms += MaybeList(7, kPreferred, &ManifestMaker::PreferredPodTerm);
    affinity += Member(kind, Braced(terms));
  }
  return Braced(affinity);
}

std::string ManifestMaker::Spread() {
  std::string constraints;
  for (const std::string_view key : {kZone, kHost, std::string_view("rack")}) {
    if (OneIn(2)) continue;
    const std::string selector = PodSelector();
    const bool may_narrow = selector != "null" && !Has(selector, "tier");
    constraints += fmt::format(
        "{{topologyKey: {}, maxSkew: {}, labelSelector: {}, whenUnsatisfiable: {}, {}{}{}}}, ", key,
        Pick({"1", "1", "2"}), selector,
        Pick({"ScheduleAnyway", "ScheduleAnyway", "DoNotSchedule", "DoNotSchedule",
              "DoNotSchedule, minDomains: 4"}),
        Member("nodeAffinityPolicy", OneIn(4) ? "Ignore" : ""),
        Member("nodeTaintsPolicy", OneIn(4) ? "Honor" : ""),
        Member("matchLabelKeys", may_narrow && OneIn(5) ? "[tier]" : ""));
  }
  return constraints.empty() ? "" : Concat("[", constraints, "]");
}

std::string ManifestMaker::Toleration() {
  return Pick({"{operator: Exists}", "{key: team, operator: Exists}", "{key: team, value: red}",
               "{key: team, value: blue, effect: NoSchedule}", "{key: slow}",
               "{operator: Exists, effect: PreferNoSchedule}",
               "{key: node.kubernetes.io/unschedulable, operator: Exists}"});
}

std::string ManifestMaker::PodSpec() {
  containers_ = 0;
  std::string spec =
      Concat("automountServiceAccountToken: false, containers: [{", Container(), "}");
  if (OneIn(6)) spec += Concat(", {", Container(), "}");
  spec += "], ";
  if (OneIn(6)) {
    spec += "initContainers: [";
    for (int left = 1 + Below(2); left > 0; --left)
      spec += Concat("{", Pick({"", "restartPolicy: Always, "}), Container(), "}, ");
    spec += "], ";
  }
  if (containers_ == 1 && OneIn(12))
    spec += "resources: {requests: {cpu: 1500m, memory: 1500Mi}}, ";
  if (OneIn(12)) spec += "runtimeClassName: heavy, ";
  if (OneIn(8)) spec += "nodeSelector: {disk: ssd}, ";
  if (OneIn(10))
    spec += fmt::format(
        "volumes: [{{name: v, iscsi: {{targetPortal: p, iqn: 'iqn.2001-04.com.example:a', lun: 0, "
        "readOnly: {}}}}}], ",
        OneIn(2));
  spec += MaybeList(3, "tolerations", &ManifestMaker::Toleration);
  spec += Member("affinity", Affinity());
  if (OneIn(3)) spec += Member("topologySpreadConstraints", Spread());
  return spec;
}

std::string ManifestMaker::SchedulerProfile() {
  std::string enabled;
  std::string disabled;
  for (const char* plugin :
       {"NodeResourcesFit", "NodeResourcesBalancedAllocation", "TaintToleration", "NodeAffinity",
        "InterPodAffinity", "PodTopologySpread", "ImageLocality"}) {
    if (OneIn(3)) {
      enabled +=
          fmt::format("{{name: {}, weight: {}}}, ", plugin, Pick({"1", "4", "9", "1000000"}));
    } else if (OneIn(8)) {
      disabled += fmt::format("{{name: {}}}, ", plugin);
    }
  }
  const std::string shape = Pick(
      {"{utilization: 0, score: 0}, {utilization: 100, score: 10}",
       "{utilization: 20, score: 3}, {utilization: 57, score: 10}, {utilization: 90, score: 0}"});
  const std::string strategy =
      OneIn(3)
          ? Concat("RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [", shape, "]}")
          : Pick({"LeastAllocated", "MostAllocated"});
  const std::string resources = fmt::format(
      "{{name: cpu, weight: {}}}, {}", Pick({"1", "1", "7"}),
      Pick(
          {"", "{name: memory, weight: 1}", "{name: memory, weight: 100}",
           "{name: memory, weight: 2}, {name: ephemeral-storage, weight: 1}",
           "{name: x.io/r0, weight: 5}, {name: x.io/r9, weight: 5}, {name: x.io/r19, weight: 5}"}));
  return Concat("{schedulerName: default-scheduler, plugins: {score: {enabled: [", enabled,
                "], disabled: [", disabled,
                "]}}, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: ",
                strategy, ", resources: [", resources, "]}}}]}");
}

}  // namespace muster
