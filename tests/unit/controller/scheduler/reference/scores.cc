#include "scores.h"

#include <cmath>
#include <set>

#include "matching.h"
#include "store/base/text.h"
#include "store/codec/yaml.h"

namespace muster::reference {
namespace {

struct Question {
  template <typename Rate>
  Scores ForEachHost(Rate rate) const {
    Scores scores;
    for (const Host* host : feasible) scores.push_back(rate(*host));
    return scores;
  }

  const World& world;
  const std::vector<Host>& hosts;
  const std::vector<const Host*>& feasible;
  const Pod& pod;
};

double Ratio(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

int64_t AlongShape(const Json::Array& shape, int64_t percent) {
  const auto use = [&](size_t i) { return shape[i]["utilization"].integer(); };
  const auto score = [&](size_t i) { return shape[i]["score"].integer() * 10; };
  if (percent <= use(0)) return score(0);
  for (size_t i = 1; i < shape.size(); ++i) {
    if (percent <= use(i))
      return score(i - 1) +
             (score(i) - score(i - 1)) * (percent - use(i - 1)) / (use(i) - use(i - 1));
  }
  return score(shape.size() - 1);
}

int64_t FitScore(const Json& strategy, const Pod& pod, const Host& host) {
  static const Json kUsual = ParseDocument("[{name: cpu}, {name: memory}]").value();
  const Json::Array& shape = strategy["requestedToCapacityRatio"]["shape"].items();
  const bool has_shape = strategy["type"] == "RequestedToCapacityRatio";
  int64_t sum = 0;
  int64_t weights = 0;
  for (const Json& resource :
       (strategy["resources"].is_null() ? kUsual : strategy["resources"]).items()) {
    const std::string& name = resource["name"].text();
    const int64_t has = AmountOf(host.node->allocatable, name);
    int64_t used = AmountOf(pod.assumed_when_new, name);
    if (has == 0 || (used == 0 && Has(name, "/"))) continue;
    for (const Pod* other : host.pods) used += AmountOf(other->assumed_when_bound, name);
    used = std::min(used, has);
    const int64_t score = has_shape ? AlongShape(shape, used * 100 / has)
                          : strategy["type"] == "MostAllocated" ? used * 100 / has
                                                                : (has - used) * 100 / has;
    if (has_shape && score == 0) continue;
    const int64_t weight = std::max<int64_t>(resource["weight"].integer(), 1);
    sum += score * weight;
    weights += weight;
  }
  if (weights == 0) return 0;
  return has_shape ? std::llround(Ratio(sum, weights)) : sum / weights;
}

Scores ResourcesFit(const Question& q) {
  return q.ForEachHost(
      [&](const Host& host) { return FitScore(ScoringStrategy(q.world), q.pod, host); });
}

Scores BalancedAllocation(const Question& q) {
  return q.ForEachHost([&](const Host& host) -> int64_t {
    if (AmountOf(q.pod.requests, "cpu") + AmountOf(q.pod.requests, "memory") == 0) return 0;
    std::vector<double> shares;
    for (const std::string name : {"cpu", "memory"}) {
      int64_t used = AmountOf(q.pod.requests, name);
      for (const Pod* other : host.pods) used += AmountOf(other->requests, name);
      if (const int64_t has = AmountOf(host.node->allocatable, name); has > 0)
        shares.push_back(std::min(Ratio(used, has), 1.0));
    }
    if (shares.size() < 2) return 100;
    return static_cast<int64_t>((1 - std::abs(shares[0] - shares[1]) / 2) * 100);
  });
}

Scores AsShareOfHighest(Scores scores) {
  const int64_t highest = std::ranges::max(scores);
  for (int64_t& score : scores) score = highest > 0 ? score * 100 / highest : 0;
  return scores;
}

Scores TaintToleration(const Question& q) {
  Scores scores = AsShareOfHighest(q.ForEachHost([&](const Host& host) {
    return std::ranges::count_if(host.node->spec["taints"].items(), [&](const Json& taint) {
      return taint["effect"] == "PreferNoSchedule" && !Tolerates(q.pod, taint);
    });
  }));
  for (int64_t& score : scores) score = 100 - score;
  return scores;
}

Scores NodeAffinity(const Question& q) {
  return AsShareOfHighest(q.ForEachHost([&](const Host& host) {
    int64_t sum = 0;
    for (const Json& term : Preferred(q.pod, "nodeAffinity").items())
      sum += NodeTermMatches(term["preference"], *host.node) ? term["weight"].integer() : 0;
    return sum;
  }));
}

Scores InterPodAffinity(const Question& q) {
  std::map<std::pair<std::string, std::string>, int64_t> by_domain;
  for (const Host& host : q.hosts) {
    const auto add = [&](const Pod& owner, const Json& term, const Pod& other, int64_t weight) {
      const std::string& key = term["topologyKey"].text();
      const Json* value = host.node->labels.Find(key);
      if (value != nullptr && PodTermMatches(q.world, owner, term, other))
        by_domain[{key, value->text()}] += weight;
    };
    const auto add_preferences = [&](const Pod& owner, const Pod& other) {
      for (const Json& each : Preferred(owner, "podAffinity").items())
        add(owner, each["podAffinityTerm"], other, each["weight"].integer());
      for (const Json& each : Preferred(owner, "podAntiAffinity").items())
        add(owner, each["podAffinityTerm"], other, -each["weight"].integer());
    };
    for (const Pod* bound : host.pods) {
      add_preferences(q.pod, *bound);
      add_preferences(*bound, q.pod);
      for (const Json& term : Required(*bound, "podAffinity").items()) add(*bound, term, q.pod, 1);
    }
  }
  Scores scores = q.ForEachHost([&](const Host& host) {
    int64_t sum = 0;
    for (const auto& [key, value] : host.node->labels.members())
      sum += by_domain[{key, value.text()}];
    return sum;
  });
  const auto [low, high] = std::ranges::minmax(scores);
  for (int64_t& score : scores)
    score = high > low ? static_cast<int64_t>(100 * Ratio(score - low, high - low)) : 0;
  return scores;
}

Json::Array DefaultSpread(const World& world, const Pod& pod) {
  Json::Array expressions;
  const auto require = [&](const Json& labels) {
    for (const auto& [key, value] : labels.members())
      expressions.push_back(
          Json::Object({{"key", key}, {"operator", "In"}, {"values", Json::Array{value}}}));
  };
  for (const Json* service : world.List(Concat("services/", pod.namespace_name, "/"))) {
    const Json& selector = (*service)["spec"]["selector"];
    if (HasAll(pod.labels, selector)) require(selector);
  }
  for (const Json& owner : pod.owners.items()) {
    const auto set = world.others.find(
        Concat("replicasets.apps/", pod.namespace_name, "/", owner["name"].text()));
    if (!owner["controller"].boolean() || owner["kind"] != "ReplicaSet" ||
        set == world.others.end())
      continue;
    const Json& selector = set->second["spec"]["selector"];
    require(selector["matchLabels"]);
    std::ranges::copy(selector["matchExpressions"].items(), std::back_inserter(expressions));
  }
  if (expressions.empty()) return {};
  const auto over = [&](const char* key, int skew) {
    return Json::Object({{"topologyKey", key},
                         {"maxSkew", skew},
                         {"labelSelector", Json::Object({{"matchExpressions", expressions}})}});
  };
  return {over("kubernetes.io/hostname", 3), over("topology.kubernetes.io/zone", 5)};
}

Scores PodTopologySpread(const Question& q) {
  const bool has_own = !q.pod.spec["topologySpreadConstraints"].items().empty();
  const Json::Array constraints =
      has_own ? SpreadConstraints(q.pod, "ScheduleAnyway") : DefaultSpread(q.world, q.pod);
  const auto takes_part = [&](const Host& host) {
    return !has_own || HasEveryKey(*host.node, constraints);
  };
  std::map<const Host*, double> crowding;
  for (const Host* host : q.feasible) {
    if (takes_part(*host)) crowding[host] = 0;
  }
  for (const Json& constraint : constraints) {
    const std::string& key = constraint["topologyKey"].text();
    // Each node is a domain of its own under this key, whatever its label says.
    const auto domain_of = [&](const Host& host) -> const std::string& {
      return key == "kubernetes.io/hostname" ? host.node->name : host.node->labels[key].text();
    };
    std::map<std::string, double> counts;
    for (const auto& [host, sum] : crowding) counts[domain_of(*host)] = 0;
    const double weight = std::log(static_cast<double>(counts.size() + 2));
    for (const Host& host : q.hosts) {
      if (!takes_part(host) || !SpreadIncludes(q.pod, constraint, *host.node)) continue;
      for (const Pod* other : host.pods)
        counts[domain_of(host)] += SpreadCounts(q.pod, constraint, *other) ? 1 : 0;
    }
    for (auto& [host, sum] : crowding) {
      if (host->node->labels.Find(key) == nullptr) continue;
      sum += counts[domain_of(*host)] * weight +
             static_cast<double>(constraint["maxSkew"].integer() - 1);
    }
  }
  std::set<int64_t> levels;
  for (const auto& [host, sum] : crowding) levels.insert(std::llround(sum));
  return q.ForEachHost([&](const Host& host) -> int64_t {
    if (constraints.empty() || !takes_part(host)) return 0;
    const int64_t high = *levels.rbegin();
    if (high == 0) return 100;
    return 100 * (high + *levels.begin() - std::llround(crowding.at(&host))) / high;
  });
}

Scores ImageLocality(const Question& q) {
  std::vector<std::pair<std::string, double>> shares;  // Of the nodes, for each container's image.
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : q.pod.spec[list].items()) {
      std::string image = container["image"].text();
      if (!Has(image.substr(image.rfind('/') + 1), ":")) image += ":latest";
      const auto lists = [&](const Host& host) { return host.node->image_bytes.contains(image); };
      shares.emplace_back(image, Ratio(std::ranges::count_if(q.hosts, lists), std::ssize(q.hosts)));
    }
  }
  const int64_t low = int64_t{23} << 20;
  const int64_t high = (int64_t{1000} << 20) * std::ssize(shares);
  return q.ForEachHost([&](const Host& host) {
    int64_t sum = 0;
    for (const auto& [image, share] : shares)
      sum += static_cast<int64_t>(static_cast<double>(AmountOf(host.node->image_bytes, image)) *
                                  share);
    return 100 * (std::clamp(sum, low, high) - low) / (high - low);
  });
}

int64_t WeightOf(const World& world, std::string_view plugin, int64_t usual) {
  const Json& scorers = world.profile["plugins"]["score"];
  for (const Json& each : scorers["enabled"].items()) {
    if (each["name"].text() == plugin) return each["weight"].integer();
  }
  for (const Json& each : scorers["disabled"].items()) {
    if (each["name"].text() == plugin) return 0;
  }
  return usual;
}

}  // namespace

const Json& ScoringStrategy(const World& world) {
  static const Json kNone;
  for (const Json& each : world.profile["pluginConfig"].items()) {
    if (each["name"].text() == "NodeResourcesFit") return each["args"]["scoringStrategy"];
  }
  return kNone;
}

std::map<std::string, Scores> Score(const World& world, const std::vector<Host>& hosts,
                                    const std::vector<const Host*>& feasible, const Pod& pod) {
  const struct {
    const char* name;
    int64_t weight;
    Scores (*score)(const Question&);
  } plugins[] = {
      {"NodeResourcesFit", 1, ResourcesFit},
      {"NodeResourcesBalancedAllocation", 1, BalancedAllocation},
      {"TaintToleration", 3, TaintToleration},
      {"NodeAffinity", 2, NodeAffinity},
      {"InterPodAffinity", 2, InterPodAffinity},
      {"PodTopologySpread", 2, PodTopologySpread},
      {"ImageLocality", 1, ImageLocality},
  };
  std::map<std::string, Scores> all;
  for (const auto& plugin : plugins) {
    Scores& scores = all[plugin.name] = plugin.score({world, hosts, feasible, pod});
    for (int64_t& score : scores) score *= WeightOf(world, plugin.name, plugin.weight);
  }
  return all;
}

}  // namespace muster::reference
