// Events, which two APIs serve from one store.
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/events_v1.pb.h"

namespace muster {
namespace {

// The two messages hold the same values, under other names and numbers.
void SwapFields(corev1::Event& core, eventsv1::Event& view) {
  core.mutable_metadata()->Swap(view.mutable_metadata());
  core.mutable_event_time()->Swap(view.mutable_event_time());
  core.mutable_involved_object()->Swap(view.mutable_regarding());
  core.mutable_source()->Swap(view.mutable_deprecated_source());
  core.mutable_first_timestamp()->Swap(view.mutable_deprecated_first_timestamp());
  core.mutable_last_timestamp()->Swap(view.mutable_deprecated_last_timestamp());
  core.mutable_reporting_component()->swap(*view.mutable_reporting_controller());
  core.mutable_reporting_instance()->swap(*view.mutable_reporting_instance());
  core.mutable_action()->swap(*view.mutable_action());
  core.mutable_reason()->swap(*view.mutable_reason());
  core.mutable_message()->swap(*view.mutable_note());
  core.mutable_type()->swap(*view.mutable_type());
}

template <typename From, typename To>
void CopyOptionalFields(const From& from, To& to) {
  if (from.has_related()) *to.mutable_related() = from.related();
  if (!from.has_series()) return;
  to.mutable_series()->set_count(from.series().count());
  *to.mutable_series()->mutable_last_observed_time() = from.series().last_observed_time();
}

corev1::Event AsCore(eventsv1::Event view) {
  corev1::Event core;
  SwapFields(core, view);
  CopyOptionalFields(view, core);
  core.set_count(view.deprecated_count());
  return core;
}

std::string ToStored(std::string_view bytes) {
  return AsCore(Parse<eventsv1::Event>(bytes)).SerializeAsString();
}

std::string FromStored(std::string_view bytes) {
  auto core = Parse<corev1::Event>(bytes);
  eventsv1::Event view;
  SwapFields(core, view);
  CopyOptionalFields(core, view);
  view.set_deprecated_count(core.count());
  return view.SerializeAsString();
}

void ValidateEvent(const corev1::Event& event, const Path& at) {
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

void ValidateSeries(const corev1::Event& event, const Path& at) {
  if (!event.has_series()) return;
  at["series.count"].AtLeast(event.series().count(), 2);
  if (!event.series().last_observed_time().has_seconds()) at["series.lastObservedTime"].Required();
}

void ValidateNew(const corev1::Event& event, const Path& at) {
  ValidateEvent(event, at);
  ValidateSeries(event, at);
  at["metadata.name"].EmptyOrMatches(CheckDnsSubdomain, event.metadata().name());
  if (!event.event_time().has_seconds()) at["eventTime"].Required();
  if (!IsOneOf(event.type(), {"Normal", "Warning"}))
    at["type"].Invalid(event.type(), "must be Normal or Warning");
  const auto refuse = [&](std::string_view field, bool is_set) {
    if (is_set) at[field].Invalid("needs to be unset");
  };
  refuse("firstTimestamp", event.first_timestamp().has_seconds());
  refuse("lastTimestamp", event.last_timestamp().has_seconds());
  refuse("count", event.count() != 0);
  refuse("source", event.source().ByteSizeLong() > 0);
}

void ValidateChange(const corev1::Event& event, const corev1::Event& old, const Path& at) {
  if (!Equivalent(event.series(), old.series())) ValidateSeries(event, at);
  at["involvedObject"].Immutable(Equivalent(event.involved_object(), old.involved_object()));
  at["related"].Immutable(Equivalent(event.related(), old.related()));
  at["source"].Immutable(Equivalent(event.source(), old.source()));
  at["eventTime"].Immutable(Equivalent(event.event_time(), old.event_time()));
  at["firstTimestamp"].Immutable(Equivalent(event.first_timestamp(), old.first_timestamp()));
  at["lastTimestamp"].Immutable(Equivalent(event.last_timestamp(), old.last_timestamp()));
  at["reason"].Immutable(event.reason() == old.reason());
  at["message"].Immutable(event.message() == old.message());
  at["count"].Immutable(event.count() == old.count());
  at["type"].Immutable(event.type() == old.type());
  at["action"].Immutable(event.action() == old.action());
  at["reportingController"].Immutable(event.reporting_component() == old.reporting_component());
  at["reportingInstance"].Immutable(event.reporting_instance() == old.reporting_instance());
}

class ForEvents final : public KindRules<corev1::Event> {
 public:
  ForEvents() : KindRules({.check_name = CheckPathSegment, .is_created_by_update = true}) {}

 private:
  void Validate(const corev1::Event& event, const corev1::Event* /*old*/,
                const Context& /*context*/, const Path& at) const override {
    ValidateEvent(event, at);
  }
};

// Kubernetes reports problems under the names that the fields have in the core API.
class ForEventsApi final : public KindRules<eventsv1::Event> {
 public:
  ForEventsApi()
      : KindRules({.check_name = CheckPathSegment,
                   .is_created_by_update = true,
                   .stored_type = &TypeOf<corev1::Event>(),
                   .from_stored = FromStored,
                   .to_stored = ToStored}) {}

 private:
  void Validate(const eventsv1::Event& event, const eventsv1::Event* old,
                const Context& /*context*/, const Path& at) const override {
    old == nullptr ? ValidateNew(AsCore(event), at)
                   : ValidateChange(AsCore(event), AsCore(*old), at);
  }
};

}  // namespace

const Rules& EventRules() { return Shared<ForEvents>(); }
const Rules& EventsApiRules() { return Shared<ForEventsApi>(); }

}  // namespace muster
