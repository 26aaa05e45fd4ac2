#include "controller/runtime/event_recorder.h"

#include "store/base/text.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

constexpr size_t kLongestMessage = 1024;

std::string_view NamespaceOfEvents(const Key& about) {
  return about.namespace_name.empty() ? "default" : about.namespace_name;
}

}  // namespace

void EventRecorder::Record(const Object& about, const Note& note, Cluster& cluster) {
  cluster.Write(RequestFor(about, note, cluster.now().wall)).IgnoreError();
}

std::optional<Request> EventRecorder::RequestIfNew(const Object& about, const Note& note,
                                                   const State& state, WallTime now) {
  using corev1::Event;
  const Key key = Key::Parse(about.key);
  const std::string prefix =
      Concat(ResourceOf<Event>().Prefix(NamespaceOfEvents(key)), key.name, ".");
  for (const ObjectPtr& event : state.List(prefix)) {
    if (BytesAt(event->bytes,
                {Event::kInvolvedObjectFieldNumber, corev1::ObjectReference::kUidFieldNumber}) ==
            about.metadata().uid() &&
        BytesAt(event->bytes, {Event::kMessageFieldNumber}) ==
            Shortened(note.message, kLongestMessage))
      return std::nullopt;
  }
  return RequestFor(about, note, now);
}

Request EventRecorder::RequestFor(const Object& about, const Note& note, WallTime now) {
  const Key key = Key::Parse(about.key);
  const ResourcePtr resource = ResourceOf(about);
  // The time in nanoseconds makes the name unique, as long as it never stands still.
  last_stamp_ = std::max(last_stamp_ + 1, std::chrono::nanoseconds(now.time_since_epoch()).count());

  thread_local corev1::Event event;  // Reused, so that its strings keep their memory.
  event.mutable_metadata()->set_name(fmt::format("{}.{:x}", key.name, last_stamp_));
  event.mutable_metadata()->mutable_namespace_()->assign(NamespaceOfEvents(key));
  corev1::ObjectReference& subject = *event.mutable_involved_object();
  subject.mutable_api_version()->assign(resource->api_version);
  subject.mutable_kind()->assign(resource->type->name);
  subject.mutable_namespace_()->assign(key.namespace_name);
  subject.mutable_name()->assign(key.name);
  subject.mutable_uid()->assign(about.metadata().uid());
  subject.set_resource_version(std::to_string(about.revision));
  event.mutable_type()->assign(note.is_warning ? "Warning" : "Normal");
  event.mutable_action()->assign(note.action);
  event.mutable_reason()->assign(note.reason);
  event.mutable_message()->assign(Shortened(note.message, kLongestMessage));
  event.mutable_reporting_component()->assign(note.component.empty() ? component_ : note.component);
  event.mutable_reporting_instance()->assign("muster");
  SetTime(event.mutable_event_time(), now);

  Request request = CreateRequest(event);
  request.cause = about.revision;
  return request;
}

}  // namespace muster
