#include "controller/scheduler/decide/trial.h"

#include "controller/scheduler/decide/pod_affinity.h"

namespace muster {
namespace {

template <typename T>
int64_t CountConflicts(const std::vector<T>& wanted, const std::vector<T>& held) {
  int64_t conflicts = 0;
  for (const T& each : wanted)
    conflicts +=
        std::ranges::count_if(held, [&](const T& other) { return each.ConflictsWith(other); });
  return conflicts;
}

int32_t CountAround(const NodeState& node, const DomainRule& rule) {
  return rule.counts[rule.topology->domains[node.slot]];
}

}  // namespace

// A report tries every node, so this reads no more of a node than the pod needs.
Trial::Trial(const Query& query, const NodeState& node) : query_(query), node_(node) {
  const Demand& demand = *query.pod_class.demand;
  if (!demand.host_ports.empty() || !demand.disks.empty()) {
    port_conflicts_ = CountConflicts(demand.host_ports, node.host_ports());
    disk_conflicts_ = CountConflicts(demand.disks, node.disks());
  }
  if (!query.rules.empty()) changes_.resize(query.rules.size());
  for (const DomainRule& rule : query.rules)
    repelling_terms_ += rule.reason == Reason::kRepelled ? CountAround(node, rule) : 0;
  if (query.volumes) {
    claim_conflicts_ = query.volumes->exclusive_users();
    volumes_ = node.volumes();
  }
  if (query.fleet.nodes_with_nominees().empty()) return;
  for (const auto& [object, pod_class] : node.nominees()) {
    if (pod_class->priority >= query.pod_class.priority && object->key != query.pod.key)
      Count(*pod_class, 1);
  }
  for (RuleChange& change : changes_) change.nominees = change.pods;
}

void Trial::Count(const PodClass& other, int sign) {
  const Demand& own = *query_.pod_class.demand;
  if (taken_.empty()) taken_.resize(query_.needs.size());
  for (size_t i = 0; i < taken_.size(); ++i)
    taken_[i] += sign * other.demand->RequestFor(query_.needs[i].resource);
  port_conflicts_ += sign * CountConflicts(own.host_ports, other.demand->host_ports);
  disk_conflicts_ += sign * CountConflicts(own.disks, other.demand->disks);
  repelling_terms_ += sign * CountRepelling(query_, other, node_);
  for (size_t i = 0; i < changes_.size(); ++i) {
    const Census* census = query_.rules[i].census;
    if (census != nullptr &&
        census->Matches(*other.identity, query_.fleet.neighbours().namespaces()))
      changes_[i].pods += sign;
  }
  if (!query_.volumes || other.volumes.empty()) return;
  claim_conflicts_ += sign * query_.volumes->ExclusiveUsesBy(other.volumes);
  sign > 0 ? volumes_.push_back(&other.volumes)
           : void(volumes_.erase(std::ranges::find(volumes_, &other.volumes)));
}

Reasons Trial::Check() const {
  Reasons first;
  FindObstacles([&](const Obstacle& obstacle) {
    first = obstacle.reasons;
    return true;
  });
  return first;
}

void Trial::FindObstacles(absl::FunctionRef<bool(const Obstacle&)> visit) const {
  bool is_done = false;
  const auto note = [&](Reasons reasons, const DomainRule* rule = nullptr) {
    if (!is_done && !reasons.empty()) is_done = visit({reasons, rule});
  };
  if (!query_.refusal.empty()) return note(Reason::kPodRefused);
  const Profile& profile = query_.profile;
  query_.ConstraintsOn(node_).ForEach(note);
  if (port_conflicts_ > 0 && profile.Runs(Plugin::kNodePorts)) note(Reason::kPortTaken);
  bool lacks_room = false;
  for (size_t i = 0; i < query_.needs.size(); ++i) lacks_room |= Shortage(i) > 0;
  if (lacks_room) note(Reason::kNoRoom);
  if (is_done) return;
  if (disk_conflicts_ > 0 && profile.Runs(Plugin::kVolumeRestrictions)) note(Reason::kDiskTaken);
  if (claim_conflicts_ > 0) note(Reason::kClaimTaken);
  if (query_.volumes) note(query_.volumes->Check(*node_.object(), volumes_));

  const std::vector<DomainRule>& rules = query_.rules;
  for (size_t i = 0; i < rules.size(); ++i) {
    if (rules[i].reason != Reason::kRepelled)
      note(CheckRule(rules[i], changes_[i].pods), &rules[i]);
  }
  if (repelling_terms_ > 0) note(Reason::kRepelled);
  // A nominee may never come, so affinity must not rest on one.
  for (size_t i = 0; i < rules.size(); ++i) {
    if (rules[i].reason == Reason::kPodAffinity && changes_[i].nominees > 0)
      note(CheckRule(rules[i], changes_[i].pods - changes_[i].nominees), &rules[i]);
  }
}

Reasons Trial::CheckRule(const DomainRule& rule, int64_t change) const {
  const int32_t before = CountAround(node_, rule);
  if (before < 0)
    return rule.reason == Reason::kSpreadSkew ? Reason::kSpreadLabelMissing : rule.reason;
  if (rule.topology->domains[node_.slot] == 0) return {};
  const int64_t count = before + change;
  const bool holds =
      rule.reason == Reason::kPodAffinity
          ? count > 0 || (query_.may_be_first_of_its_kind && query_.pods_of_its_kind + change == 0)
          : count <= (before == rule.emptiest ? rule.most_if_emptiest : rule.most);
  return holds ? Reasons() : rule.reason;
}

bool Trial::IsCurable(Reasons reasons) const {
  using enum Reason;
  switch (reasons.first()) {
    case kNoRoom:
      return std::ranges::all_of(query_.needs, [&](const Need& need) {
        return need.CouldFitOn(node_) || need.resource == "pods";
      });
    case kPortTaken:
    case kDiskTaken:
    case kClaimTaken:
    case kTooManyVolumes:
    case kSpreadSkew:
    case kPodAntiAffinity:
    case kRepelled:
      return true;
    default:
      return false;
  }
}

}  // namespace muster
