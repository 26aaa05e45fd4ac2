#include "world.h"

#include "store/codec/yaml.h"
#include "store/rules/catalog.h"
#include "store/value/quantity.h"

namespace muster::reference {
namespace {

Amounts AmountsIn(const Json& list) {
  Amounts amounts;
  for (const auto& [resource, text] : list.members()) {
    const Quantity quantity = Quantity::Of(text.text());
    amounts[resource] = resource == "cpu" ? quantity.Millis() : quantity.Units();
  }
  return amounts;
}

Amounts Sum(Amounts left, const Amounts& right) {
  for (const auto& [resource, amount] : right) left[resource] += amount;
  return left;
}

Amounts Larger(Amounts left, const Amounts& right) {
  for (const auto& [resource, amount] : right) left[resource] = std::max(left[resource], amount);
  return left;
}

// `unstated` stands in for what a container leaves out.
Amounts RequestsOf(const Json& spec, const Amounts& unstated, const Json& pod_level) {
  const auto of = [&](const Json& container) {
    Amounts own = AmountsIn(container["resources"]["requests"]);
    own.insert(unstated.begin(), unstated.end());
    return own;
  };
  Amounts running;
  Amounts peak;
  for (const Json& container : spec["initContainers"].items()) {
    const Amounts with_it = Sum(running, of(container));
    peak = Larger(peak, with_it);
    if (container["restartPolicy"] == "Always") running = with_it;
  }
  for (const Json& container : spec["containers"].items()) running = Sum(running, of(container));
  peak = Larger(peak, running);
  for (const auto& [resource, amount] : AmountsIn(pod_level)) peak[resource] = amount;
  return Sum(peak, AmountsIn(spec["overhead"]));
}

}  // namespace

int64_t AmountOf(const Amounts& amounts, const std::string& resource) {
  const auto at = amounts.find(resource);
  return at != amounts.end() ? at->second : 0;
}

const Json& ConditionOf(const Json& pod, std::string_view type) {
  static const Json kNone;
  for (const Json& condition : pod["status"]["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return kNone;
}

Json TreeOf(const Object& object) { return ToTree(*ResourceOf(object)->type, object.bytes); }

Pod::Pod(std::string object_key, const Json& object)
    : key(std::move(object_key)),
      namespace_name(object["metadata"]["namespace"].text()),
      node(object["spec"]["nodeName"].text()),
      nominated_node(object["status"]["nominatedNodeName"].text()),
      created(object["metadata"]["creationTimestamp"].text()),
      started(object["status"]["startTime"].text()),
      labels(object["metadata"]["labels"]),
      owners(object["metadata"]["ownerReferences"]),
      spec(object["spec"]),
      priority(spec["priority"].integer()),
      is_terminating(!object["metadata"]["deletionTimestamp"].is_null()),
      is_preempted(is_terminating &&
                   ConditionOf(object, "DisruptionTarget")["reason"] == "PreemptionByScheduler"),
      is_finished(object["status"]["phase"] == "Succeeded" ||
                  object["status"]["phase"] == "Failed") {
  if (started.empty()) started = "9999";
  const Json& pod_level = spec["resources"]["requests"];
  requests = RequestsOf(spec, {}, pod_level);
  Amounts unstated = {{"cpu", 100}, {"memory", 200 << 20}};
  assumed_when_new = RequestsOf(spec, unstated, {});
  if (!pod_level.is_null())
    std::erase_if(unstated, [&](const auto& each) { return requests.contains(each.first); });
  assumed_when_bound = RequestsOf(spec, unstated, pod_level);
}

Node::Node(const Json& object)
    : name(object["metadata"]["name"].text()),
      created(object["metadata"]["creationTimestamp"].text()),
      labels(object["metadata"]["labels"]),
      spec(object["spec"]),
      allocatable(AmountsIn(object["status"]["allocatable"])) {
  for (const Json& image : object["status"]["images"].items()) {
    for (const Json& alias : image["names"].items())
      image_bytes.emplace(alias.text(), image["sizeBytes"].integer());
  }
}

void World::Apply(const Event& event) {
  const Object& object = *event.object;
  const bool exists = event.after() != nullptr;
  if (object.Is("pods")) {
    pods.erase(object.key);
    if (exists) pods.try_emplace(object.key, object.key, TreeOf(object));
  } else if (object.Is("nodes")) {
    nodes.erase(std::string(object.name()));
    if (exists) nodes.emplace(object.name(), TreeOf(object));
  } else if (object.key.starts_with("settings")) {
    const std::string text = TreeOf(object)["schedulerConfig"].text();
    profile = text.empty() ? Json() : ParseDocument(text).value()["profiles"].items().at(0);
  } else if (!object.Is("events")) {
    others.erase(object.key);
    if (exists) others.emplace(object.key, TreeOf(object));
  }
}

std::vector<Host> World::Hosts() const {
  std::map<std::string_view, Host> by_name;
  for (const auto& [key, pod] : pods) {
    if (pod.is_finished) continue;
    if (!pod.node.empty()) {
      by_name[pod.node].pods.push_back(&pod);
    } else if (!pod.is_terminating) {
      by_name[pod.nominated_node].nominees.push_back(&pod);
    }
  }
  std::vector<Host> hosts;
  for (const auto& [name, node] : nodes) hosts.emplace_back(std::move(by_name[name])).node = &node;
  return hosts;
}

std::vector<const Json*> World::List(const std::string& prefix) const {
  std::vector<const Json*> found;
  for (auto at = others.lower_bound(prefix); at != others.end() && at->first.starts_with(prefix);
       ++at)
    found.push_back(&at->second);
  return found;
}

}  // namespace muster::reference
