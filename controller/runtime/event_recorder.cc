#include "controller/runtime/event_recorder.h"

#include "store/base/text.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/timestamp.h"

namespace muster {

void EventRecorder::Record(const Object& about, const Note& note, Cluster& cluster) {
  constexpr size_t kLongestMessage = 1024;
  const WallTime now = cluster.now().wall;
  const Key key = Key::Parse(about.key);
  const ResourcePtr resource = ResourceOf(about);
  // The time in nanoseconds makes the name unique, as long as it never stands still.
  last_stamp_ = std::max(last_stamp_ + 1, std::chrono::nanoseconds(now.time_since_epoch()).count());

  thread_local corev1::Event event;  // Reused, so that its strings keep their memory.
  event.mutable_metadata()->set_name(fmt::format("{}.{:x}", key.name, last_stamp_));
  event.mutable_metadata()->mutable_namespace_()->assign(
      key.namespace_name.empty() ? "default" : key.namespace_name);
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
  cluster.Write(std::move(request)).IgnoreError();
}

}  // namespace muster
