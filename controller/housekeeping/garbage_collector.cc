#include "controller/housekeeping/housekeeping.h"
#include "controller/runtime/owning.h"
#include "store/codec/repeated_field.h"
#include "store/rules/metadata.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

bool IsWaitingOn(const Object& object, std::string_view finalizer) {
  return object.metadata().is_terminating() && HasFinalizer(object, finalizer);
}

bool HaveSameOwners(const Object& left, const Object& right) {
  constexpr uint32_t kOwners = metav1::ObjectMeta::kOwnerReferencesFieldNumber;
  return AllOfField(left.metadata().bytes(), kOwners) ==
         AllOfField(right.metadata().bytes(), kOwners);
}

enum class Standing : uint8_t { kPresent, kGone, kAwaitsDependents };

// An owner of a kind that Muster does not have counts as present, since nothing shows it is not.
Standing StandingOf(const metav1::OwnerReference& owner, const Object& dependent,
                    const State& state) {
  const std::optional<std::string> key = OwnerKey(state, dependent, owner);
  if (!key) return Standing::kPresent;
  const ObjectPtr& object = state.Find(*key);
  if (object == nullptr || object->metadata().uid() != owner.uid()) return Standing::kGone;
  return IsWaitingOn(*object, kForegroundFinalizer) ? Standing::kAwaitsDependents
                                                    : Standing::kPresent;
}

class GarbageCollector final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    const auto starts_waiting_on = [&](std::string_view finalizer) {
      return IsWaitingOn(object, finalizer) &&
             (event.before == nullptr || !IsWaitingOn(*event.before, finalizer));
    };
    if (event.after() == nullptr || starts_waiting_on(kForegroundFinalizer)) {
      for (const ObjectPtr& dependent : state.ListTerm(OwnedBy(object.metadata().uid())))
        Wake(dependent->key);
    }
    if (starts_waiting_on(kForegroundFinalizer) || starts_waiting_on(kOrphanFinalizer))
      Wake(object.key);

    const Object* before =
        event.type == EventType::kModified && HaveSameOwners(*event.before, object)
            ? nullptr
            : event.before.get();
    for (const Object* version : {before, event.after()}) {
      if (version == nullptr) continue;
      for (const metav1::OwnerReference& owner : OwnersOf(*version)) {
        const Standing standing = StandingOf(owner, object, state);
        if (standing != Standing::kPresent) Wake(object.key);
        if (standing == Standing::kAwaitsDependents)
          Wake(OwnerKey(state, object, owner).value_or(""));
      }
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    return object.metadata().is_terminating() ? Release(object, state) : Collect(object, state);
  }

  // An object with no owner left goes. One with some forgets the others.
  static Plan Collect(const Object& object, const State& state) {
    const std::vector<metav1::OwnerReference> owners = OwnersOf(object);
    std::vector<std::string> lost;
    bool is_awaited = false;
    for (const metav1::OwnerReference& owner : owners) {
      const Standing standing = StandingOf(owner, object, state);
      if (standing != Standing::kPresent) lost.push_back(owner.uid());
      is_awaited |= standing == Standing::kAwaitsDependents;
    }
    if (lost.empty()) return {};
    if (lost.size() < owners.size()) return {.writes = {RemoveOwners(object, lost)}};
    // Waiting for a dependent that itself waits could go round in a circle.
    const std::vector<ObjectPtr> dependents = state.ListTerm(OwnedBy(object.metadata().uid()));
    const bool cascades = is_awaited && !dependents.empty() &&
                          std::ranges::none_of(dependents, [](const ObjectPtr& each) {
                            return IsWaitingOn(*each, kForegroundFinalizer);
                          });
    return {.writes = {DeleteRequest(
                object, cascades ? Propagation::kForeground : Propagation::kBackground)}};
  }

  static Plan Release(const Object& object, const State& state) {
    const std::string uid(object.metadata().uid());
    Plan plan;
    if (IsWaitingOn(object, kOrphanFinalizer)) {
      for (const ObjectPtr& dependent : state.ListTerm(OwnedBy(uid)))
        plan.writes.push_back(RemoveOwners(*dependent, {uid}));
      plan.writes.push_back(RemoveFinalizer(object, kOrphanFinalizer));
    } else if (IsWaitingOn(object, kForegroundFinalizer)) {
      bool is_blocked = false;
      state.ScanTerm(OwnedBy(uid), {}, {}, [&](const ObjectPtr& dependent) {
        is_blocked = dependent->key != object.key &&
                     std::ranges::any_of(OwnersOf(*dependent), [&](const auto& owner) {
                       return owner.uid() == uid && owner.block_owner_deletion();
                     });
        return !is_blocked;
      });
      if (!is_blocked) plan.writes.push_back(RemoveFinalizer(object, kForegroundFinalizer));
    }
    return plan;
  }
};

}  // namespace

std::unique_ptr<Controller> MakeGarbageCollector(std::string_view name) {
  return std::make_unique<GarbageCollector>(name);
}

}  // namespace muster
