#include "controller/workloads/deployment/sets.h"

#include "controller/runtime/owning.h"
#include "controller/workloads/template_hash.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using appsv1::ReplicaSet;

constexpr std::string_view kEarlierRevisions = "deployment.kubernetes.io/revision-history";

// Returns whether that changed it.
bool Annotate(ReplicaSet& set, std::string_view key, const std::string& value) {
  const std::string* old = Lookup(set.metadata().annotations(), key);
  if (old != nullptr && *old == value) return false;
  Slot(set.mutable_metadata()->mutable_annotations(), key) = value;
  return true;
}

bool CopyAnnotations(const Rollout& rollout, ReplicaSet& set) {
  bool has_changed = false;
  for (const auto& each : rollout.deployment.metadata().annotations()) {
    if (!IsOneOf(each.key(), {"kubectl.kubernetes.io/last-applied-configuration",
                              "deprecated.deployment.rollback.to", kRevisionAnnotation,
                              kEarlierRevisions, kDesiredAnnotation, kMaxAnnotation}))
      has_changed |= Annotate(set, each.key(), each.value());
  }
  return has_changed;
}

// Returns whether that changed it. The annotations let a later change be shared out in proportion.
bool SetSize(const Rollout& rollout, ReplicaSet& set, int64_t size) {
  bool has_changed = size != set.spec().replicas();
  set.mutable_spec()->set_replicas(
      static_cast<int32_t>(std::min<int64_t>(size, std::numeric_limits<int32_t>::max())));
  has_changed |= Annotate(set, kDesiredAnnotation, std::to_string(rollout.replicas()));
  has_changed |=
      Annotate(set, kMaxAnnotation, std::to_string(rollout.replicas() + rollout.max_surge()));
  return has_changed;
}

int64_t NextRevision(const Rollout& rollout) {
  int64_t newest = 0;
  for (const Stage& stage : rollout.stages) {
    if (&stage != rollout.current) newest = std::max(newest, stage.revision());
  }
  return std::min(newest, std::numeric_limits<int64_t>::max() - 1) + 1;
}

void NoteEarlierRevision(ReplicaSet& set, int64_t revision) {
  constexpr size_t kLongestList = 2000;
  std::string& list = Slot(set.mutable_metadata()->mutable_annotations(), kEarlierRevisions);
  list += Concat(list.empty() ? "" : ",", std::to_string(revision));
  while (list.size() > kLongestList) list = std::string(Cut(list, ',').second);
}

}  // namespace

ReplicaSet NextSet(const Rollout& rollout) {
  constexpr size_t kLongestName = 253;
  const appsv1::DeploymentSpec& wanted = rollout.deployment.spec();
  const std::string hash = TemplateHash(wanted.template_().SerializeAsString(),
                                        rollout.deployment.status().collision_count());
  ReplicaSet set;
  appsv1::ReplicaSetSpec& spec = *set.mutable_spec();
  *spec.mutable_template_() = wanted.template_();
  *spec.mutable_selector() = wanted.selector();
  Slot(spec.mutable_template_()->mutable_metadata()->mutable_labels(), kTemplateHashLabel) = hash;
  Slot(spec.mutable_selector()->mutable_match_labels(), kTemplateHashLabel) = hash;
  spec.set_min_ready_seconds(wanted.min_ready_seconds());

  metav1::ObjectMeta& metadata = *set.mutable_metadata();
  metadata.set_name(
      Concat(Shortened(rollout.object.name(), kLongestName - hash.size() - 1), "-", hash));
  metadata.set_namespace_(rollout.deployment.metadata().namespace_());
  *metadata.mutable_labels() = spec.template_().metadata().labels();
  *metadata.add_owner_references() = ControlledBy(rollout.object);
  CopyAnnotations(rollout, set);
  Annotate(set, kRevisionAnnotation, std::to_string(NextRevision(rollout)));
  SetSize(rollout, set, RoomForCurrent(rollout));
  return set;
}

bool Refresh(Rollout& rollout) {
  ReplicaSet& set = rollout.current->set;
  bool has_changed = CopyAnnotations(rollout, set);
  if (const int64_t old = rollout.current->revision(); old < NextRevision(rollout)) {
    if (old > 0) NoteEarlierRevision(set, old);
    has_changed |= Annotate(set, kRevisionAnnotation, std::to_string(NextRevision(rollout)));
  }
  const int32_t min_ready_seconds = rollout.deployment.spec().min_ready_seconds();
  has_changed |= set.spec().min_ready_seconds() != min_ready_seconds;
  set.mutable_spec()->set_min_ready_seconds(min_ready_seconds);
  return has_changed;
}

void PlanResizes(const Rollout& rollout, const Resizes& resizes, Plan& plan) {
  for (const auto& [stage, size] : resizes) {
    if (size == 0 && stage->size() == 0) continue;
    ReplicaSet set = stage->set;
    if (SetSize(rollout, set, size)) plan.writes.push_back(UpdateRequest(set));
    if (size != stage->size())
      plan.remarks.push_back(ScalingRemark(stage->object->name(), stage->size(), size));
  }
}

void PlanTrimming(const Rollout& rollout, Plan& plan) {
  std::vector<const Stage*> old;
  for (const Stage& stage : rollout.stages) {
    if (&stage != rollout.current && !stage.object->metadata().is_terminating())
      old.push_back(&stage);
  }
  std::ranges::stable_sort(old, {}, &Stage::revision);
  const int64_t excess = std::ssize(old) - rollout.deployment.spec().revision_history_limit();
  for (int64_t i = 0; i < excess; ++i) {
    if (old[i]->is_empty()) plan.writes.push_back(DeleteRequest(*old[i]->object));
  }
}

Remark ScalingRemark(std::string_view set, int64_t from, int64_t to) {
  return {false, "ScalingReplicaSet",
          fmt::format("Scaled {} replica set {} from {} to {}", to > from ? "up" : "down", set,
                      from, to)};
}

}  // namespace muster
