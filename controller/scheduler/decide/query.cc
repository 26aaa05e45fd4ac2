#include "controller/scheduler/decide/query.h"

#include "controller/scheduler/decide/pod_affinity.h"
#include "controller/scheduler/decide/spread.h"
#include "store/base/text.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

constexpr size_t kMaxNeedsWithColumns = 12;

Reasons EnforcedBy(const Profile& profile) {
  Reasons enforced = Reason::kPodRefused;
  if (profile.Runs(Plugin::kNodeUnschedulable)) enforced.Add(Reason::kCordoned);
  if (profile.Runs(Plugin::kTaintToleration)) enforced.Add(Reason::kTainted);
  if (profile.Runs(Plugin::kNodeAffinity)) {
    for (const Reason each : {Reason::kNotNamed, Reason::kNotEnforced, Reason::kNotSelected})
      enforced.Add(each);
  }
  return enforced;
}

std::string RefusalOf(const Query& query) {
  const StringSet* named = NamedNodes(query.constraints());
  if (named != nullptr && named->empty() && query.enforced.Has(Reason::kNotNamed))
    return "pod affinity terms conflict";
  if (query.volumes && !query.volumes->refusal().empty()) return query.volumes->refusal();
  return query.pod_class.claims_resources ? "Muster's scheduler does not support resource claims"
                                          : "";
}

}  // namespace

bool ChecksRoomFor(const Profile& profile, std::string_view resource) {
  const bool is_ignored = Contains(profile.ignored_resources, resource) ||
                          Contains(profile.ignored_resource_groups, Cut(resource, '/').first);
  return profile.Runs(Plugin::kNodeResourcesFit) && !(is_ignored && IsExtendedResource(resource));
}

Query::Query(Fleet& fleet, const ClassifiedPod& pod)
    : fleet(fleet),
      pod(*pod.object),
      pod_class(*pod.pod_class),
      profile(fleet.policy().For(pod_class.scheduler_name())),
      nominated_node(fleet.NominatedNodeOf(*pod.object)),
      enforced(EnforcedBy(profile)) {
  fleet.Settle();
  if (!pod_class.volumes.empty()) volumes.emplace(fleet.storage(), pod_class.volumes, profile);
  refusal = RefusalOf(*this);
  if (!refusal.empty()) return;
  for (const auto& [resource, amount] : pod_class.demand->requests) {
    if (!ChecksRoomFor(profile, resource)) continue;
    const bool has_column = needs.size() < kMaxNeedsWithColumns;
    needs.push_back({resource, amount, has_column ? &fleet.columns().Resource(resource) : nullptr});
  }
  PrepareSpread(*this);
  PreparePodAffinity(*this);
}

const Eligibility& Query::eligibility() const {
  if (eligibility_ == nullptr) eligibility_ = &fleet.EligibilityOf(constraints(), profile);
  return *eligibility_;
}

Reasons Query::ConstraintsOn(const NodeState& node) const {
  return enforced.Among(eligibility_ != nullptr ? eligibility_->reasons[node.slot]
                                                : CheckConstraints(constraints(), profile, node));
}

bool MightTake(const Fleet& fleet, const PodClass& pod, const NodeState& node) {
  const Profile& profile = fleet.policy().For(pod.scheduler_name());
  const bool may_evict = pod.may_preempt && fleet.HasPodBelow(pod.priority);
  for (const auto& [resource, amount] : pod.demand->requests) {
    if (amount > (may_evict ? node.Allocatable(resource) : node.Room(resource)) &&
        ChecksRoomFor(profile, resource))
      return false;
  }
  return CheckConstraints(*pod.demand->constraints, profile, node)
      .Among(EnforcedBy(profile))
      .empty();
}

}  // namespace muster
