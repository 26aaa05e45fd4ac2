#include "controller/scheduler/decide/obstacles.h"

#include "controller/scheduler/decide/trial.h"
#include "store/base/text.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

constexpr double kLastingDistance = 10;

std::string SpellAmount(std::string_view resource, int64_t amount) {
  if (resource == "cpu") return Quantity::FromMillis(amount).ToString();
  constexpr int64_t kMiB = 1 << 20;
  if (!IsMeasuredInBytes(resource) || amount < kMiB) return std::to_string(amount);
  const int64_t mebibytes = (amount - 1) / kMiB + 1;
  return mebibytes % 1024 == 0 ? fmt::format("{}Gi", mebibytes / 1024)
                               : fmt::format("{}Mi", mebibytes);
}

void AddShortages(const Query& query, const NodeState& node, const Trial& trial, Miss& miss) {
  for (size_t i = 0; i < query.needs.size(); ++i) {
    const Need& need = query.needs[i];
    const int64_t shortage = trial.Shortage(i);
    if (shortage == 0) continue;
    miss.distance += static_cast<double>(shortage) / static_cast<double>(need.amount);
    std::string& text = miss.obstacles.emplace_back(
        need.resource == "pods"
            ? fmt::format("is at its limit of {} pods", node.Allocatable("pods"))
            : Concat("lacks ", SpellAmount(need.resource, shortage), " ", need.resource));
    if (need.amount - need.RoomOn(node) < shortage) text += ", with what is promised to other pods";
  }
}

std::string DescribeTaints(const Query& query, const NodeState& node) {
  std::vector<std::string> taints;
  for (const Taint& taint : node.taints()) {
    if (!IsSoft(taint) && !Tolerates(query.constraints(), taint))
      taints.push_back(
          Concat(taint.key, taint.value.empty() ? "" : "=", taint.value, ":", taint.effect));
  }
  return Concat("has the untolerated taint ", Join(taints, " and "));
}

std::string DescribeSelection(const Query& query, const NodeState& node) {
  const Constraints& constraints = query.constraints();
  std::vector<Requirement> unmet;
  for (const Requirement& each : constraints.node_selector.requirements()) {
    if (!each.Accepts(node.Label(each.key))) unmet.push_back(each);
  }
  return unmet.empty() ? Concat("does not match ", constraints.affinity.required->ToString())
                       : Concat("lacks the label ", Selector(std::move(unmet)).ToString());
}

std::string DescribePorts(const Query& query, const NodeState& node) {
  for (const HostPort& port : query.pod_class.demand->host_ports) {
    if (std::ranges::any_of(node.host_ports(), std::bind_front(&HostPort::ConflictsWith, port)))
      return fmt::format("has the host port {}/{} in use", port.port, port.protocol);
  }
  return "has promised a host port to another pod";
}

std::string DescribeRule(const DomainRule& rule, const NodeState& node) {
  const std::string& key = rule.topology->key;
  const std::optional<std::string_view> value = node.Label(key);
  if (!value) return Concat("lacks the label ", key);
  std::vector<std::string> selectors;
  selectors.reserve(rule.census->selectors.size());
  for (const PodSelector& each : rule.census->selectors)
    selectors.push_back(each.parts().labels ? each.parts().labels->ToString() : "");
  const std::string pods = Concat("{", Join(selectors, ","), "} in ", key, "=", *value);
  if (rule.reason == Reason::kPodAffinity) return Concat("has no pod ", pods);
  if (rule.reason == Reason::kPodAntiAffinity) return Concat("has a pod ", pods);
  return fmt::format("has {} pods {}, where the spread allows {} before this one",
                     rule.counts[rule.topology->domains[node.slot]], pods, rule.most);
}

std::string Describe(Reason reason, const Query& query, const NodeState& node) {
  using enum Reason;
  switch (reason) {
    case kCordoned:
      return "is cordoned";
    case kTainted:
      return DescribeTaints(query, node);
    case kNotEnforced:
      return Concat("does not match the profile's ",
                    query.profile.added_affinity.required->ToString());
    case kNotSelected:
      return DescribeSelection(query, node);
    case kPortTaken:
      return DescribePorts(query, node);
    case kDiskTaken:
      return "has one of the pod's disks in use";
    case kClaimTaken:
      return "cannot share a ReadWriteOncePod claim that is in use";
    case kTooManyVolumes:
      return "is at its limit of attached volumes";
    case kVolumeNodeAffinity:
      return "is outside the node affinity of one of the pod's volumes";
    case kNoVolumeToBind:
      return "has no volume or provisioner for one of the pod's claims";
    case kNoStorageCapacity:
      return "lacks the storage for one of the pod's claims";
    case kVolumeMissing:
      return "cannot mount a claim whose volume is gone";
    case kVolumeZone:
      return "is outside the zone of one of the pod's volumes";
    case kRepelled:
      return "is near a pod whose anti-affinity excludes this one";
    default:  // The refusal says all, and kNotNamed comes with kNotSelected.
      return "";
  }
}

}  // namespace

Miss DescribeMiss(const Query& query, const NodeState& node) {
  const Trial trial(query, node);
  Miss miss;
  trial.FindObstacles([&](const Trial::Obstacle& obstacle) {
    miss.distance += trial.IsCurable(obstacle.reasons) ? 1 : kLastingDistance;
    obstacle.reasons.ForEach([&](Reason reason) {
      if (reason == Reason::kNoRoom) return AddShortages(query, node, trial, miss);
      std::string text = obstacle.rule != nullptr ? DescribeRule(*obstacle.rule, node)
                                                  : Describe(reason, query, node);
      if (!text.empty() && !Contains(miss.obstacles, text))
        miss.obstacles.push_back(std::move(text));
    });
    return false;
  });
  return miss;
}

}  // namespace muster
