#include "controller/workloads/deployment/rollout.h"

#include "store/codec/protobuf.h"
#include "store/state/metadata_fields.h"
#include "store/value/entries.h"
#include "store/value/share.h"

namespace muster {
namespace {

std::string Unhashed(corev1::PodTemplateSpec from) {
  EraseKey(from.mutable_metadata()->mutable_labels(), kTemplateHashLabel);
  return from.SerializeAsString();
}

}  // namespace

std::optional<int64_t> Stage::Annotated(std::string_view key) const {
  return ParseInteger<int64_t>(LabelOf(set.metadata().annotations(), key));
}

Rollout::Rollout(const Object& stored, std::vector<ObjectPtr> sets)
    : object(stored), deployment(Parse<appsv1::Deployment>(stored.Versioned())) {
  std::ranges::sort(sets,
                    [](const auto& left, const auto& right) { return IsOlder(*left, *right); });
  const std::string wanted = Unhashed(deployment.spec().template_());
  stages.reserve(sets.size());
  for (const ObjectPtr& set : sets) {
    Stage& stage = stages.emplace_back(set, Parse<appsv1::ReplicaSet>(set->Versioned()));
    if (current == nullptr && Equivalent(TypeOf<corev1::PodTemplateSpec>(), wanted,
                                         Unhashed(stage.set.spec().template_())))
      current = &stage;
  }
}

int64_t Rollout::max_surge() const {
  const auto& rolling = deployment.spec().strategy().rolling_update();
  const int64_t surge = is_rolling() ? ShareOf(rolling.max_surge(), replicas(), Rounding::kUp) : 0;
  return std::min<int64_t>(surge, std::numeric_limits<int32_t>::max());
}

int64_t Rollout::max_unavailable() const {
  if (!is_rolling()) return 0;
  const auto& rolling = deployment.spec().strategy().rolling_update();
  const int64_t unavailable = ShareOf(rolling.max_unavailable(), replicas(), Rounding::kDown);
  // Rounding must not leave a rollout without any way to move.
  return std::min(unavailable == 0 && max_surge() == 0 ? 1 : unavailable, replicas());
}

}  // namespace muster
