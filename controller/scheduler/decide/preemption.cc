#include "controller/scheduler/decide/preemption.h"

#include "controller/scheduler/model/pod_fields.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

struct Suspect {
  explicit Suspect(const ClassifiedPod* of)
      : pod(of),
        started_seconds(StartedSecondsOf(*of->object).value_or(kLargestAmount)),
        created(CreationOf(*of->object)) {}

  // The more important pod is the lesser.
  auto order() const {
    return std::tuple(-int64_t{pod->pod_class->priority}, started_seconds, created,
                      std::string_view(pod->object->key));
  }

  const ClassifiedPod* pod;
  int64_t started_seconds;
  WallTime created;
  bool breaks_budget = false;
  bool is_spared = false;
};

// Each, in order, uses up a disruption of the budgets that select it.
void ChargeBudgets(const Groups& groups, std::vector<Suspect>& suspects) {
  absl::flat_hash_map<const Budget*, int32_t> spent;
  for (Suspect& suspect : suspects) {
    const Identity& identity = *suspect.pod->pod_class->identity;
    // As in Kubernetes, even where a selector asks only for a label to be absent.
    if (!identity.has_labels()) continue;
    groups.ForEachBudgetOf(identity, [&](const Budget& budget) {
      if (!budget.disrupted.contains(suspect.pod->object->name()))
        suspect.breaks_budget |= ++spent[&budget] > budget.disruptions_allowed;
    });
  }
}

// Puts back those that a budget guards and then the others, each if the pod still fits.
void Reprieve(Trial& trial, std::vector<Suspect>& suspects) {
  for (const bool is_guarded : {true, false}) {
    for (Suspect& suspect : suspects) {
      if (suspect.breaks_budget != is_guarded) continue;
      trial.Count(*suspect.pod->pod_class, 1);
      suspect.is_spared = trial.Check().empty();
      if (!suspect.is_spared) trial.Count(*suspect.pod->pod_class, -1);
    }
  }
  std::erase_if(suspects, std::mem_fn(&Suspect::is_spared));
}

}  // namespace

bool AwaitsVictims(const Query& query) {
  if (query.nominated_node == nullptr) return false;
  const Trial trial(query, *query.nominated_node);
  return trial.IsCurable(trial.Check()) &&
         std::ranges::any_of(query.nominated_node->residents(), [&](const ClassifiedPod& each) {
           return each.pod_class->priority < query.pod_class.priority &&
                  IsBeingPreempted(*each.object);
         });
}

std::vector<const ClassifiedPod*> LiftLesserPods(const Query& query, const NodeState& node,
                                                 Trial& trial) {
  std::vector<const ClassifiedPod*> lifted;
  if (!query.fleet.HasPodBelow(query.pod_class.priority)) return lifted;
  for (const ClassifiedPod& resident : node.residents()) {
    const PodClass& other = *resident.pod_class;
    if (other.priority >= query.pod_class.priority ||
        (!other.gang.empty() && other.gang == query.pod_class.gang))
      continue;
    trial.Count(other, -1);
    lifted.push_back(&resident);
  }
  return lifted;
}

Placement Preemptor::MakeRoom(const Query& query, const ClassifiedPod& pod) {
  Placement placement{pod};
  if (!MayPreempt(query) || !query.refusal.empty() ||
      !query.fleet.HasPodBelow(query.pod_class.priority))
    return placement;
  // Only then does the harm on a node depend on nothing but that node.
  const bool is_local = query.rules.empty() && !query.volumes && query.pod_class.gang.empty();
  Survey* survey = is_local ? &SurveyFor(query) : nullptr;
  const auto assess = [&](const NodeState& node) {
    if (survey == nullptr || !node.nominees().empty()) return Assess(query, node);
    auto& [version, harm] = survey->harms[node.slot];
    if (std::exchange(version, node.version) != node.version) harm = Assess(query, node);
    return harm;
  };
  std::optional<Harm> least;
  for (const NodeState* node : query.fleet.columns().nodes()) {
    const std::optional<Harm> harm = node != nullptr ? assess(*node) : std::nullopt;
    if (!harm || (least && *least <= *harm)) continue;
    least = harm;
    placement.node = node;
  }
  if (least) Assess(query, *placement.node, &placement.victims);
  return placement;
}

std::optional<Preemptor::Harm> Preemptor::Assess(const Query& query, const NodeState& node,
                                                 std::vector<ClassifiedPod>* victims) {
  Trial trial(query, node);
  if (!trial.IsCurable(trial.Check())) return std::nullopt;
  const std::vector<const ClassifiedPod*> lifted = LiftLesserPods(query, node, trial);
  if (lifted.empty() || !trial.Check().empty()) return std::nullopt;

  std::vector<Suspect> suspects(lifted.begin(), lifted.end());
  std::ranges::sort(suspects, {}, &Suspect::order);
  ChargeBudgets(query.fleet.groups(), suspects);
  Reprieve(trial, suspects);

  Harm harm{.top_priority = suspects.front().pod->pod_class->priority,
            .victims = suspects.size(),
            .negated_top_start = -suspects.front().started_seconds};
  for (const Suspect& victim : suspects) {
    harm.broken_budgets += victim.breaks_budget ? 1 : 0;
    // Shifted above zero, so that one more victim is always worse.
    harm.priority_sum += victim.pod->pod_class->priority + (int64_t{1} << 31);
    if (victims != nullptr) victims->push_back(*victim.pod);
  }
  return harm;
}

Preemptor::Survey& Preemptor::SurveyFor(const Query& query) {
  const std::tuple subject(query.pod_class.demand->id, query.pod_class.priority,
                           query.fleet.groups().budgets_version(), query.fleet.policy_version());
  Survey& survey =
      surveys_[absl::Hash<std::decay_t<decltype(subject)>>()(subject) % surveys_.size()];
  if (std::exchange(survey.subject, subject) != subject) survey.harms.clear();
  survey.harms.resize(query.fleet.columns().size());
  return survey;
}

}  // namespace muster
