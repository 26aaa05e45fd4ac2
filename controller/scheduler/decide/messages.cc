#include "controller/scheduler/decide/messages.h"

#include "controller/scheduler/decide/preemption.h"
#include "store/base/text.h"

namespace muster {
namespace {

// In the order of Reason. The two that are empty depend on the pod.
constexpr auto kSpellings = std::to_array<std::string_view>({
    "",
    "node(s) didn't satisfy plugin(s) [NodeAffinity]",
    "node(s) were unschedulable",
    "node(s) had untolerated taint(s)",
    "node(s) didn't match scheduler-enforced node affinity",
    "node(s) didn't match Pod's node affinity/selector",
    "node(s) didn't have free ports for the requested pod ports",
    "",
    "node(s) had no available disk",
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode "
    "already "  // NOLINT(*-missing-comma)
    "in-use by another pod",
    "node(s) exceed max volume count",
    "node(s) didn't match PersistentVolume's node affinity",
    "node(s) didn't find available persistent volumes to bind",
    "node(s) did not have enough free storage",
    "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
    "node(s) had no available volume zone",
    "node(s) didn't match pod topology spread constraints (missing required label)",
    "node(s) didn't match pod topology spread constraints",
    "node(s) didn't match pod affinity rules",
    "node(s) didn't match pod anti-affinity rules",
    "node(s) didn't satisfy existing pods anti-affinity rules",
});
static_assert(kSpellings.size() == static_cast<size_t>(Reason::kRepelled) + 1);

// Counts nodes by reason, without making any text until the end.
class Complaints {
 public:
  explicit Complaints(const Query& query) : query_(query), shortages_(query.needs.size()) {}

  void Add(const Trial& trial, Reasons reasons) {
    reasons.ForEach([&](Reason reason) { ++counts_[static_cast<size_t>(reason)]; });
    if (!reasons.Has(Reason::kNoRoom)) return;
    for (size_t i = 0; i < shortages_.size(); ++i) shortages_[i] += trial.Shortage(i) > 0 ? 1 : 0;
  }

  std::vector<std::pair<int64_t, std::string>> Spelled() const {
    std::vector<std::pair<int64_t, std::string>> spelled;
    for (size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] > 0 && !kSpellings[i].empty()) spelled.emplace_back(counts_[i], kSpellings[i]);
    }
    for (size_t i = 0; i < shortages_.size(); ++i) {
      const std::string_view resource = query_.needs[i].resource;
      if (shortages_[i] > 0) {
        spelled.emplace_back(shortages_[i], resource == "pods" ? "Too many pods"
                                                               : Concat("Insufficient ", resource));
      }
    }
    return spelled;
  }

 private:
  const Query& query_;
  std::array<int64_t, kSpellings.size()> counts_{};
  std::vector<int64_t> shortages_;
};

std::string Sentence(const Query& query, std::string_view reasons) {
  return fmt::format("0/{} nodes are available: {}.", query.fleet.columns().node_count(), reasons);
}

std::string Sentence(const Query& query,
                     const std::vector<std::pair<int64_t, std::string>>& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, reason] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, reason));
  }
  std::ranges::sort(parts);
  return Sentence(query, Join(parts, ", "));
}

std::string Describe(const Query& query, bool with_evictions) {
  if (query.fleet.columns().node_count() == 0) return "no nodes available to schedule pods";
  Complaints as_they_are(query);
  Complaints after_evictions(query);
  int64_t incurable = 0;
  int64_t without_victims = 0;
  for (const NodeState* node : query.fleet.columns().nodes()) {
    if (node == nullptr) continue;
    Trial trial(query, *node);
    const Reasons reasons = trial.Check();
    as_they_are.Add(trial, reasons);
    if (!with_evictions) continue;
    if (!trial.IsCurable(reasons)) {
      ++incurable;
    } else if (LiftLesserPods(query, *node, trial).empty()) {
      ++without_victims;
    } else {
      after_evictions.Add(trial, trial.Check());
    }
  }
  std::string message = query.refusal.empty() ? Sentence(query, as_they_are.Spelled())
                                              : Sentence(query, query.refusal);
  if (!with_evictions) return message;
  if (!query.pod_class.may_preempt)
    return Concat(message, " preemption: not eligible due to preemptionPolicy=Never.");
  auto counts = after_evictions.Spelled();
  counts.emplace_back(incurable, "Preemption is not helpful for scheduling");
  counts.emplace_back(without_victims, "No preemption victims found for incoming pod");
  return Concat(message, " preemption: ", Sentence(query, counts));
}

}  // namespace

std::vector<std::string> SpellRejection(const Query& query, const NodeState& node) {
  if (!query.refusal.empty()) return {query.refusal};
  const Trial trial(query, node);
  Complaints complaints(query);
  complaints.Add(trial, trial.Check());
  std::vector<std::string> reasons;
  for (auto& [count, reason] : complaints.Spelled()) reasons.push_back(std::move(reason));
  return reasons;
}

std::string DescribeRejections(const Query& query) { return Describe(query, false); }

std::string DescribeFailure(const Query& query) {
  return Describe(query, query.profile.Runs(Plugin::kDefaultPreemption));
}

}  // namespace muster
