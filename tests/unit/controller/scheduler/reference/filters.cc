#include "filters.h"

#include "matching.h"
#include "store/base/text.h"

namespace muster::reference {
namespace {

using Pods = std::vector<const Pod*>;

Verdict Curable(std::string reason) { return {{std::move(reason)}, true}; }
Verdict Incurable(std::string reason) { return {{std::move(reason)}, false}; }

// Nothing unless every required term names its nodes.
std::optional<std::set<std::string>> NamedNodes(const Pod& pod) {
  const Json::Array& terms = Required(pod, "nodeAffinity")["nodeSelectorTerms"].items();
  if (terms.empty()) return std::nullopt;
  std::set<std::string> names;
  for (const Json& term : terms) {
    std::set<std::string> own;
    for (const Json& field : term["matchFields"].items()) {
      if (field["operator"] == "In") own.insert(field["values"].items().at(0).text());
    }
    if (own.empty()) return std::nullopt;
    if (own.size() == 1) names.merge(own);
  }
  return names;
}

std::vector<const Json*> HostPorts(const Pod& pod) {
  std::vector<const Json*> ports;
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Json& container : pod.spec[list].items()) {
      if (list == "initContainers" && container["restartPolicy"].is_null()) continue;
      for (const Json& port : container["ports"].items()) {
        if (port["hostPort"].integer() > 0) ports.push_back(&port);
      }
    }
  }
  return ports;
}

bool PortsClash(const Pod& pod, const Pod& other) {
  const auto is_any = [](const Json& port) {
    return IsOneOf(port["hostIP"].text(), {"", "0.0.0.0"});
  };
  for (const Json* mine : HostPorts(pod)) {
    for (const Json* theirs : HostPorts(other)) {
      const auto same = [&](std::string_view field) { return (*mine)[field] == (*theirs)[field]; };
      if (same("hostPort") && same("protocol") &&
          (same("hostIP") || is_any(*mine) || is_any(*theirs)))
        return true;
    }
  }
  return false;
}

bool DisksClash(const Pod& pod, const Pod& other) {
  for (const Json& volume : pod.spec["volumes"].items()) {
    const Json& mine = volume["iscsi"];
    for (const Json& other_volume : other.spec["volumes"].items()) {
      const Json& theirs = other_volume["iscsi"];
      if (!mine.is_null() && mine["iqn"] == theirs["iqn"] &&
          !(mine["readOnly"].boolean() && theirs["readOnly"].boolean()))
        return true;
    }
  }
  return false;
}

Verdict CheckRoom(const Pod& pod, const Node& node, const Pods& neighbours) {
  Verdict verdict{.eviction_may_help = true};
  if (std::ssize(neighbours) >= AmountOf(node.allocatable, "pods"))
    verdict.reasons.emplace_back("Too many pods");
  for (const auto& [resource, amount] : pod.requests) {
    int64_t room = AmountOf(node.allocatable, resource);
    if (amount > room) verdict.eviction_may_help = false;
    for (const Pod* other : neighbours) room -= AmountOf(other->requests, resource);
    if (amount > 0 && amount > room) verdict.reasons.push_back("Insufficient " + resource);
  }
  return verdict;
}

}  // namespace

Filters::Filters(const World& world, const std::vector<Host>& hosts, const Pod& pod)
    : world_(world),
      pod_(pod),
      named_nodes_(NamedNodes(pod)),
      spread_(SpreadConstraints(pod, "DoNotSchedule")),
      spread_counts_(spread_.size()) {
  for (const Host& host : hosts) Count(host.pods, *host.node, 1);
}

void Filters::Count(const Pods& others, const Node& node, int change) {
  for (size_t i = 0; i < spread_.size(); ++i) {
    if (!HasEveryKey(node, spread_) || !SpreadIncludes(pod_, spread_[i], node)) continue;
    int& count = spread_counts_[i][node.labels[spread_[i]["topologyKey"].text()].text()];
    for (const Pod* other : others) count += SpreadCounts(pod_, spread_[i], *other) ? change : 0;
  }
  const auto note = [&](Census& census, const Json& term) {
    const std::string& key = term["topologyKey"].text();
    const Json* value = node.labels.Find(key);
    if (value == nullptr) return;
    const auto count = census[{key, value->text()}] += change;
    if (count == 0) census.erase({key, value->text()});
  };
  for (const Pod* other : others) {
    for (const Json& term : Required(pod_, "podAffinity").items()) {
      if (MatchesAllAffinity(*other)) note(wanted_, term);
    }
    for (const Json& term : Required(pod_, "podAntiAffinity").items()) {
      if (PodTermMatches(world_, pod_, term, *other)) note(avoided_, term);
    }
    for (const Json& term : Required(*other, "podAntiAffinity").items()) {
      if (PodTermMatches(world_, *other, term, pod_)) note(repelling_, term);
    }
  }
}

bool Filters::MatchesAllAffinity(const Pod& other) const {
  return std::ranges::all_of(Required(pod_, "podAffinity").items(), [&](const Json& term) {
    return PodTermMatches(world_, pod_, term, other);
  });
}

Verdict Filters::Check(const Host& host, const Pods& evicted) {
  const Node& node = *host.node;
  Pods staying = host.pods;
  std::erase_if(staying, [&](const Pod* other) { return Contains(evicted, other); });
  Pods coming = host.nominees;
  std::erase_if(
      coming, [&](const Pod* other) { return other == &pod_ || other->priority < pod_.priority; });

  Verdict verdict;
  if (!evicted.empty()) Count(evicted, node, -1);
  if (!coming.empty()) {
    Pods all = staying;
    all.insert(all.end(), coming.begin(), coming.end());
    Count(coming, node, 1);
    verdict = CheckWith(node, all);
    Count(coming, node, -1);
  }
  // A nominee may never arrive, so the pod must also fit without it.
  if (verdict.fits()) verdict = CheckWith(node, staying);
  if (!evicted.empty()) Count(evicted, node, 1);
  return verdict;
}

Verdict Filters::CheckWith(const Node& node, const Pods& neighbours) const {
  static const Json kCordon =
      Json::Object({{"key", "node.kubernetes.io/unschedulable"}, {"effect", "NoSchedule"}});
  const auto any_neighbour = [&](auto clashes) {
    return std::ranges::any_of(neighbours, [&](const Pod* other) { return clashes(pod_, *other); });
  };
  if (named_nodes_ && named_nodes_->empty()) return Incurable("pod affinity terms conflict");
  if (named_nodes_ && !named_nodes_->contains(node.name))
    return Incurable("node(s) didn't satisfy plugin(s) [NodeAffinity]");
  if (node.spec["unschedulable"].boolean() && !Tolerates(pod_, kCordon))
    return Incurable("node(s) were unschedulable");
  if (!ToleratesHardTaints(pod_, node)) return Incurable("node(s) had untolerated taint(s)");
  if (!Accepts(pod_, node)) return Incurable("node(s) didn't match Pod's node affinity/selector");
  if (any_neighbour(PortsClash))
    return Curable("node(s) didn't have free ports for the requested pod ports");
  if (Verdict verdict = CheckRoom(pod_, node, neighbours); !verdict.fits()) return verdict;
  if (any_neighbour(DisksClash)) return Curable("node(s) had no available disk");
  if (Verdict verdict = CheckSpread(node); !verdict.fits()) return verdict;
  return CheckPodAffinity(node);
}

Verdict Filters::CheckSpread(const Node& node) const {
  const std::string reason = "node(s) didn't match pod topology spread constraints";
  for (size_t i = 0; i < spread_.size(); ++i) {
    const Json& constraint = spread_[i];
    const std::map<std::string, int>& counts = spread_counts_[i];
    const Json* domain = node.labels.Find(constraint["topologyKey"].text());
    if (domain == nullptr) return Incurable(reason + " (missing required label)");
    int fewest = 0;
    if (std::ssize(counts) >= std::max<int64_t>(constraint["minDomains"].integer(), 1))
      fewest = std::ranges::min_element(counts, {}, [](const auto& each) {
                 return each.second;
               })->second;
    int here = counts.contains(domain->text()) ? counts.at(domain->text()) : 0;
    if (Selects(constraint["labelSelector"], pod_.labels)) ++here;
    if (here - fewest > constraint["maxSkew"].integer()) return Curable(reason);
  }
  return {};
}

Verdict Filters::CheckPodAffinity(const Node& node) const {
  // The first of a group that wants its own company has nobody to join.
  const bool is_first = wanted_.empty() && MatchesAllAffinity(pod_);
  for (const Json& term : Required(pod_, "podAffinity").items()) {
    const std::string& key = term["topologyKey"].text();
    const Json* value = node.labels.Find(key);
    if (value == nullptr || !(is_first || wanted_.contains({key, value->text()})))
      return Incurable("node(s) didn't match pod affinity rules");
  }
  const auto is_in = [&](const Census& census) {
    return std::ranges::any_of(node.labels.members(), [&](const auto& label) {
      return !census.empty() && census.contains({label.key, label.value.text()});
    });
  };
  if (is_in(avoided_)) return Curable("node(s) didn't match pod anti-affinity rules");
  if (is_in(repelling_)) return Curable("node(s) didn't satisfy existing pods anti-affinity rules");
  return {};
}

}  // namespace muster::reference
