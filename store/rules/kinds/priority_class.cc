#include "store/rules/kinds/priority_class.h"

#include "store/rules/catalog.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/scheduling_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using schedulingv1::PriorityClass;

constexpr int32_t kHighestUserPriority = 1'000'000'000;

bool IsSystem(const PriorityClass& object) {
  return !object.global_default() &&
         std::ranges::any_of(kSystemPriorities, [&](const SystemPriority& each) {
           return each.name == object.metadata().name() && each.value == object.value();
         });
}

class ForPriorityClasses final : public KindRules<PriorityClass> {
 public:
  ForPriorityClasses() : KindRules({.has_generation = true}) {}

 private:
  void Default(PriorityClass& object) const override {
    Fill(object.mutable_preemption_policy(), "PreemptLowerPriority");
  }

  absl::Status Admit(PriorityClass& object, const PriorityClass* /*old*/,
                     Context& context) const override {
    if (!object.global_default()) return absl::OkStatus();
    const std::string& name = object.metadata().name();
    for (const ObjectPtr& other : context.WithTerm(DefaultPriorityClass())) {
      if (other->name() == name) continue;
      return Forbidden(ResourceOf<PriorityClass>().About(name),
                       Concat("PriorityClass ", other->name(),
                              " is already marked as default. Only one default can exist"));
    }
    return absl::OkStatus();
  }

  void Validate(const PriorityClass& object, const PriorityClass* old, const Context& /*context*/,
                const Path& at) const override {
    if (object.metadata().name().starts_with("system-")) {
      if (!IsSystem(object))
        at["metadata.name"].Forbidden("names that start with 'system-' are reserved");
    } else if (object.value() > kHighestUserPriority) {
      at["value"].Forbidden(fmt::format("maximum allowed value of a user defined priority is {}",
                                        kHighestUserPriority));
    }
    at["preemptionPolicy"].OneOf(object.preemption_policy(), {"PreemptLowerPriority", "Never"});
    if (old == nullptr) return;
    if (object.value() != old->value()) at["value"].Forbidden("may not be changed in an update");
    at["preemptionPolicy"].Immutable(object.preemption_policy() == old->preemption_policy());
  }

  absl::Status AdmitDeletion(PriorityClass& object) const override {
    if (!IsSystem(object)) return absl::OkStatus();
    return Forbidden(ResourceOf<PriorityClass>().About(object.metadata().name()),
                     "this is a system priority class and cannot be deleted");
  }
};

}  // namespace

const Rules& PriorityClassRules() { return Shared<ForPriorityClasses>(); }

}  // namespace muster
