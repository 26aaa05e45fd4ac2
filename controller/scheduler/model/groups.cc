#include "controller/scheduler/model/groups.h"

#include "store/codec/protobuf.h"
#include "store/codec/repeated_field.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/policy_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr std::string_view kReplicationControllers = "replicationcontrollers";

struct ControllerKind {
  std::string_view api_version;
  std::string_view kind;
  std::string_view resource;
};

constexpr auto kControllerKinds = std::to_array<ControllerKind>({
    {"v1", "ReplicationController", kReplicationControllers},
    {"apps/v1", "ReplicaSet", "replicasets.apps"},
    {"apps/v1", "StatefulSet", "statefulsets.apps"},
});

// All five kinds have their spec, and its selector, under the same numbers.
Selector SelectorOf(const Object& object) {
  constexpr uint32_t kSelector = corev1::ServiceSpec::kSelectorFieldNumber;
  const std::string_view spec = BytesAt(object.bytes, {corev1::Service::kSpecFieldNumber});
  return object.Is(kServices) || object.Is(kReplicationControllers)
             ? Selector(Parse<corev1::ServiceSpec>(AllOfField(spec, kSelector)).selector())
             : Selector(Parse<metav1::LabelSelector>(BytesAt(spec, {kSelector})));
}

// Here an empty selector selects no pod.
PodSelector PodsOf(Selector labels, std::string_view namespace_name) {
  return PodSelector({.labels = labels.empty() ? std::nullopt : std::optional(std::move(labels)),
                      .namespaces = {std::string(namespace_name)}});
}

Budget BudgetOf(const Object& object) {
  const auto parsed = Parse<policyv1::PodDisruptionBudget>(object.bytes);
  Budget budget{parsed.status().disruptions_allowed()};
  for (const auto& entry : parsed.status().disrupted_pods()) budget.disrupted.insert(entry.key());
  return budget;
}

}  // namespace

bool Groups::Reads(std::string_view resource) {
  return resource == kServices || resource == kBudgets ||
         std::ranges::count(kControllerKinds, resource, &ControllerKind::resource) > 0;
}

std::string Groups::ControllerKeyOf(const metav1::ObjectMeta& pod) {
  for (const metav1::OwnerReference& owner : pod.owner_references()) {
    for (const auto& [api_version, kind, resource] : kControllerKinds) {
      if (owner.controller() && owner.kind() == kind && owner.api_version() == api_version)
        return Key{resource, pod.namespace_(), owner.name()}.ToString();
    }
  }
  return "";
}

bool Groups::Observe(const Event& event) {
  const Object& object = *event.object;
  const bool is_budget = object.Is(kBudgets);
  SelectorIndex<Group>* index = is_budget ? &budgets_ : object.Is(kServices) ? &services_ : nullptr;
  budgets_version_ += is_budget ? 1 : 0;
  std::string before;
  if (auto old = groups_.extract(object.key)) {
    before = old.mapped().pods.key();
    if (index != nullptr) index->Remove(old.mapped());
  }
  if (event.after() == nullptr) return true;
  Group& group =
      groups_
          .emplace(object.key, Group{PodsOf(SelectorOf(object), object.metadata().namespace_name()),
                                     is_budget ? BudgetOf(object) : Budget()})
          .first->second;
  if (index != nullptr) index->Add(group, group.pods);
  return group.pods.key() != before;
}

std::optional<PodSelector> Groups::PeersOf(const PodClass& pod) const {
  std::vector<Requirement> requirements;
  const auto add = [&](const Group& group) {
    if (const std::optional<Selector>& labels = group.pods.parts().labels)
      std::ranges::copy(labels->requirements(), std::back_inserter(requirements));
  };
  ForEachMatch(services_, *pod.identity, add);
  if (const auto at = groups_.find(pod.controller_key); at != groups_.end()) add(at->second);
  if (requirements.empty()) return std::nullopt;
  return PodSelector({.labels = Selector(std::move(requirements)),
                      .namespaces = {pod.identity->namespace_name()},
                      .skips_terminating = true});
}

}  // namespace muster
