#include "churn.h"

#include "scheduler_fixture.h"
#include "store/state/index.h"

namespace muster {

Churn::Churn(TestCluster& cluster, int seed, int nodes)
    : cluster_(cluster), make_(seed, 2 * nodes), pod_specs_(4 + seed % 9) {
  for (const char* name : {"blue", "green"}) {
    cluster_.Create(Concat("{kind: Namespace, metadata: {name: ", name, "}}"));
    cluster_.Create(
        Concat("{kind: ServiceAccount, metadata: {name: default, namespace: ", name, "}}"));
  }
  cluster_.Create(PriorityManifest("low", -5));
  cluster_.Create(PriorityManifest("high", 10));
  cluster_.Create(PriorityManifest("top", 1'000'000'000));
  cluster_.Create(PriorityManifest("patient", 10, "preemptionPolicy: Never"));
  cluster_.Create(
      "{kind: RuntimeClass, apiVersion: node.k8s.io/v1, metadata: {name: heavy}, handler: h, "
      "overhead: {podFixed: {cpu: 250m, memory: 120Mi}}}");
  for (std::string& spec : pod_specs_) spec = make_.PodSpec();
  while (std::ssize(cluster_.state().List("nodes/")) < nodes) AddNode();
  for (int i = 0; i < 10; ++i) ReplaceSelectingObject();
}

void Churn::Change() {
  const int draw = make_.Below(100);
  if (draw < 42) return AddPod();
  if (draw < 57) return RemovePod();
  if (draw < 72) return ChangePod();
  if (draw < 82) return ChangeNode();
  if (draw < 85) return AddNode();
  if (draw < 87) return RemoveNode();
  if (draw < 93) return ReplaceSelectingObject();
  if (draw < 94) return ChangePolicy();
  if (draw < 97) {
    pod_specs_[make_.Below(pod_specs_.size())] = make_.PodSpec();
    return;
  }
  cluster_.Patch(
      "namespaces//" + make_.Namespace(),
      Concat("{metadata: {labels: {stage: ", make_.Pick({"live", "test", "null"}), "}}}"));
}

std::string Churn::AnyKey(std::string_view prefix) {
  const std::vector<ObjectPtr> objects = cluster_.state().List(prefix);
  return objects.empty() ? "" : objects[make_.Below(objects.size())]->key;
}

// Names come back, so a new node may find pods already on it.
void Churn::AddNode() {
  const std::string name = make_.NodeName();
  if (cluster_.state().Find("nodes//" + name) != nullptr) return;
  cluster_.Create(
      Concat("{kind: Node, metadata: {name: ", name, ", labels: ", make_.NodeLabels(name),
             "}, status: {allocatable: ", make_.Allocatable(), ", images: ", make_.Images(), "}}"));
  cluster_.Patch("nodes//" + name, Concat("{spec: ", make_.NodeSpec(), "}"));
}

void Churn::RemoveNode() {
  if (const std::string key = AnyKey("nodes/"); !key.empty()) cluster_.Delete(key);
}

void Churn::ChangeNode() {
  const std::string key = AnyKey("nodes/");
  if (key.empty()) return;
  switch (make_.Below(4)) {
    case 0:
      return cluster_.Patch(
          key,
          Concat("{metadata: {labels: ", make_.NodeLabels(Key::Parse(key).name, "null"), "}}"));
    case 1:
      return cluster_.Patch(key, Concat("{spec: ", make_.NodeSpec(), "}"));
    case 2:
      return cluster_.Patch(key, Concat("{status: {allocatable: ", make_.Allocatable(), "}}"),
                            "status");
    default:
      return cluster_.Patch(key, Concat("{status: {images: ", make_.Images(), "}}"), "status");
  }
}

void Churn::AddPod() {
  std::string metadata =
      Concat("namespace: ", make_.Namespace(), ", labels: ", make_.PodLabels(), ", ");
  if (make_.OneIn(3))
    metadata += fmt::format(
        "ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: {}, uid: u, "
        "controller: {}}}], ",
        make_.App(), !make_.OneIn(6));
  std::string spec = pod_specs_[make_.Below(pod_specs_.size())];
  spec += make_.OneIn(12) ? Concat("nodeName: ", make_.NodeName(), ", ") : "";
  spec += Concat("priorityClassName: ",
                 make_.Pick({"low", "low", "''", "''", "''", "high", "high", "top", "patient"}));
  spec += Concat(", terminationGracePeriodSeconds: ", make_.Pick({"0", "30", "30"}));
  // The name says nothing of the pod's age.
  const std::string name = fmt::format("p{}-{}", make_.Below(10), cluster_.state().revision());
  Json manifest =
      Yaml(Concat("{kind: Pod, metadata: {", metadata, "name: ", name, "}, spec: {", spec, "}}"));
  if (forms_gangs_ && make_.OneIn(2)) {
    const std::string minimum = make_.Pick({"2", "3", "4"});
    Json& labels = manifest.Slot("metadata").Slot("labels");
    labels.Slot(kGroupLabel) = fmt::format("g{}-{}", cluster_.state().revision() / 200, minimum);
    labels.Slot(kMinimumLabel) = minimum;
  }
  for (int copies = make_.OneIn(forms_gangs_ ? 2 : 6) ? 3 : 1; copies > 0; --copies) {
    Json copy = manifest;
    copy.Slot("metadata").Slot("name") = fmt::format("{}-{}", name, copies);
    cluster_.Write(Creation(copy));
  }
}

// Left to chance, terminating and waiting pods would pile up.
void Churn::RemovePod() {
  constexpr size_t kLongestQueue = 12;
  std::vector<ObjectPtr> waiting = cluster_.state().List("pods/");
  for (const ObjectPtr& pod : waiting) {
    if (pod->metadata().is_terminating() && make_.OneIn(5)) cluster_.Delete(pod->key);
  }
  std::erase_if(waiting, [](const ObjectPtr& pod) { return !NodeOfPod(pod->bytes).empty(); });
  while (waiting.size() > kLongestQueue) {
    const auto at = waiting.begin() + make_.Below(waiting.size());
    cluster_.Delete((*at)->key);
    waiting.erase(at);
  }
  const std::string key = AnyKey("pods/");
  if (key.empty()) return;
  make_.OneIn(2) ? cluster_.Delete(key)
                 : cluster_.Write(DeleteRequest(*cluster_.state().Find(key)));
}

void Churn::ChangePod() {
  const std::string key = AnyKey("pods/");
  if (key.empty()) return;
  const Json status = cluster_.Get(key)["status"];
  if (make_.OneIn(2) || status["phase"] != "Pending") {
    cluster_.Patch(key, Concat("{metadata: {labels: ", make_.PodLabels("null"), "}}"));
  } else if (make_.OneIn(4)) {
    cluster_.Patch(key, Concat("{status: {phase: ", make_.Pick({"Succeeded", "Failed"}), "}}"),
                   "status");
  } else {
    cluster_.Patch(
        key, fmt::format("{{status: {{startTime: '2026-01-0{}T00:00:00Z'}}}}", 1 + make_.Below(4)),
        "status");
  }
}

void Churn::ReplaceSelectingObject() {
  const std::string space = make_.Namespace();
  const std::string app = make_.App();
  const std::string resource =
      make_.Pick({"services", "replicasets.apps", "poddisruptionbudgets.policy"});
  const std::string key = Concat(resource, "/", space, "/", app);
  const std::string metadata = Concat("metadata: {name: ", app, ", namespace: ", space, "}");
  const bool exists = cluster_.state().Find(key) != nullptr;
  if (exists && (resource == "replicasets.apps" || make_.OneIn(3))) return cluster_.Delete(key);

  if (resource == "replicasets.apps") {
    return cluster_.Create(Concat(
        "{kind: ReplicaSet, apiVersion: apps/v1, ", metadata, ", spec: {selector: ",
        make_.OneIn(2) ? Concat("{matchLabels: {app: ", app, "}}")
                       : "{matchExpressions: [{key: tier, operator: NotIn, values: [back]}]}",
        ", template: {metadata: {labels: {app: ", app,
        "}}, spec: {containers: [{name: c, image: x}]}}}}"));
  }
  if (resource == "services") {
    if (!exists)
      cluster_.Create(Concat("{kind: Service, ", metadata, ", spec: {clusterIP: None}}"));
    return cluster_.Patch(key, Concat("{spec: {selector: ", make_.PodLabels("null"), "}}"));
  }
  if (!exists)
    cluster_.Create(Concat("{kind: PodDisruptionBudget, apiVersion: policy/v1, ", metadata,
                           ", spec: {selector: ", make_.PodSelector(), "}}"));
  const std::string disrupted = AnyKey(Concat("pods/", space, "/"));
  cluster_.Patch(key,
                 fmt::format("{{status: {{disruptionsAllowed: {}, disruptedPods: {{{}: "
                             "'2026-01-01T00:00:00Z'}}}}}}",
                             make_.Pick({"0", "0", "1", "2"}),
                             disrupted.empty() ? "none" : Key::Parse(disrupted).name),
                 "status");
}

void Churn::ChangePolicy() {
  SetSchedulerProfile(cluster_, make_.OneIn(4) ? "" : make_.SchedulerProfile());
}

}  // namespace muster
