#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/metadata.h"
#include "store/value/timestamp.h"
#include "store/write/preparation.h"

namespace muster {
namespace {

// A finalizer tells the garbage collector what to do with the object's dependents.
void SetPropagation(metav1::ObjectMeta& metadata, Propagation propagation,
                    bool orphans_by_default) {
  if (propagation == Propagation::kDefault) {
    const bool is_chosen =
        metadata.has_deletion_timestamp() || Contains(metadata.finalizers(), kForegroundFinalizer);
    if (is_chosen || !orphans_by_default) return;
    propagation = Propagation::kOrphan;
  }
  for (const auto& [finalizer, policy] :
       {std::pair(kOrphanFinalizer, Propagation::kOrphan),
        std::pair(kForegroundFinalizer, Propagation::kForeground)}) {
    if (propagation != policy) {
      EraseIf(metadata.mutable_finalizers(), std::bind_front(std::equal_to(), finalizer));
    } else if (!Contains(metadata.finalizers(), finalizer)) {
      metadata.add_finalizers(std::string(finalizer));
    }
  }
}

// A later deletion can only shorten the grace period of an earlier one.
void SetDeadline(metav1::ObjectMeta& metadata, std::optional<int64_t> grace_seconds, WallTime now) {
  constexpr int64_t kLongestSeconds = int64_t{100} * 365 * 24 * 3600;
  if (!metadata.has_deletion_timestamp()) {
    SetTime(metadata.mutable_deletion_timestamp(), now);
    if (metadata.generation() > 0) metadata.set_generation(metadata.generation() + 1);
  }
  if (!grace_seconds) return;
  const int64_t seconds = *grace_seconds < 0 ? 1 : std::min(*grace_seconds, kLongestSeconds);
  if (metadata.has_deletion_grace_period_seconds() &&
      seconds >= metadata.deletion_grace_period_seconds())
    return;
  metav1::Time& deadline = *metadata.mutable_deletion_timestamp();
  deadline.set_seconds(deadline.seconds() - metadata.deletion_grace_period_seconds() + seconds);
  metadata.set_deletion_grace_period_seconds(seconds);
}

}  // namespace

absl::StatusOr<Outcome> Preparation::Delete(const Object& old, const DeleteOptions& options) {
  is_dry_run_ |= options.dry_run;
  RETURN_IF_ERROR(CheckPreconditions(old, options.uid, options.resource_version));
  Message& object = Load(old.bytes);
  RETURN_IF_ERROR(rules_.AdmitDeletionAny(object));
  metav1::ObjectMeta& metadata = MetadataOf(object);
  SetPropagation(metadata, options.propagation, rules_.traits().orphans_by_default);

  const std::optional<int64_t> grace = rules_.GraceSecondsAny(object, options.grace_seconds);
  const bool is_held = rules_.IsHeldAny(object);
  if (!grace && !is_held && metadata.finalizers().empty()) {
    ASSIGN_OR_RETURN(ObjectPtr removed, Record(EventType::kDeleted, old.key, old.bytes));
    return Outcome{std::move(removed), Outcome::Effect::kRemoved};
  }
  SetDeadline(metadata, is_held ? grace : grace.value_or(0), context_.now());
  const std::string bytes = object.SerializeAsString();
  Outcome outcome{.object = stored_};
  if (!Equivalent(*resource_.type, old.bytes, bytes)) {
    ASSIGN_OR_RETURN(outcome.object, Record(EventType::kModified, old.key, bytes));
  }
  if (MayVanish(object)) {
    ASSIGN_OR_RETURN(outcome.object, Record(EventType::kDeleted, old.key, bytes));
    outcome.effect = Outcome::Effect::kRemoved;
  }
  return outcome;
}

bool Preparation::MayVanish(Message& object) const {
  const metav1::ObjectMeta& metadata = MetadataOf(object);
  return metadata.has_deletion_timestamp() && metadata.deletion_grace_period_seconds() == 0 &&
         metadata.finalizers().empty() && !rules_.IsHeldAny(object);
}

}  // namespace muster
