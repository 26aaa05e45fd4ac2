#include "store/rules/kinds.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

class ForEvents final : public KindRules<corev1::Event> {
 public:
  ForEvents() : KindRules({.check_name = CheckPathSegment, .is_created_by_update = true}) {}

 private:
  void Validate(const corev1::Event& event, const corev1::Event* /*old*/,
                const Context& /*context*/, const Path& at) const override {
    const std::string& own = event.metadata().namespace_();
    const std::string& subject = event.involved_object().namespace_();
    // An Event with `eventTime` comes from the newer API, and is held to its rules.
    const bool is_new_style = event.event_time().has_seconds();
    const bool is_misplaced = subject.empty()
                                  ? own != "default" && !(is_new_style && own == "kube-system")
                                  : !is_new_style && subject != own;
    if (is_misplaced)
      at["involvedObject.namespace"].Invalid(subject, "does not match event.namespace");
    if (!is_new_style) return;
    at["reportingComponent"].PresentAndMatches(CheckQualifiedName, event.reporting_component());
    const auto check = [&](std::string_view field, const std::string& value) {
      if (at[field].Present(value) && value.size() > 128)
        at[field].Invalid("can have at most 128 characters");
    };
    check("reportingInstance", event.reporting_instance());
    check("action", event.action());
    check("reason", event.reason());
    if (event.message().size() > 1024) at["message"].Invalid("can have at most 1024 characters");
  }
};

}  // namespace

const Rules& EventRules() { return Shared<ForEvents>(); }

}  // namespace muster
