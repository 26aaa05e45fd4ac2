#include "controller/runtime/event_recorder.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr size_t kLongestMessage = 1024;
constexpr int kBurst = 25;
constexpr Duration kSpacing = 5min;
constexpr int kMostAlike = 9;
constexpr size_t kMostSubjects = 4096;

std::string_view NamespaceOfEvents(const Key& about) {
  return about.namespace_name.empty() ? "default" : about.namespace_name;
}

// The result lasts until the next call.
corev1::Event& Draft(const Object& about, const Remark& remark, int64_t stamp) {
  const Key key = Key::Parse(about.key);
  const ResourcePtr resource = ResourceOf(about);
  thread_local corev1::Event event;  // Reused, so that its strings keep their memory.
  event.mutable_metadata()->set_name(fmt::format("{}.{:x}", key.name, stamp));
  event.mutable_metadata()->mutable_namespace_()->assign(NamespaceOfEvents(key));
  corev1::ObjectReference& subject = *event.mutable_involved_object();
  subject.mutable_api_version()->assign(resource->api_version);
  subject.mutable_kind()->assign(resource->type->name);
  subject.mutable_namespace_()->assign(key.namespace_name);
  subject.mutable_name()->assign(key.name);
  subject.mutable_uid()->assign(about.metadata().uid());
  subject.set_resource_version(std::to_string(about.revision));
  event.mutable_type()->assign(remark.is_warning ? "Warning" : "Normal");
  event.mutable_reason()->assign(remark.reason);
  event.mutable_message()->assign(Shortened(remark.message, kLongestMessage));
  event.clear_source();
  event.clear_first_timestamp();
  event.clear_last_timestamp();
  event.clear_count();
  event.clear_event_time();
  event.clear_action();
  event.clear_reporting_instance();
  return event;
}

// The time in nanoseconds makes a name unique, as long as it never stands still. Objects of
// different kinds may share a name, so all recorders share the count.
int64_t NextStamp(WallTime now) {
  thread_local int64_t last = 0;
  last = std::max(last + 1, std::chrono::nanoseconds(now.time_since_epoch()).count());
  return last;
}

Request Because(const Object& about, Request request) {
  request.cause = about.revision;
  return request;
}

}  // namespace

void EventRecorder::Record(const Object& about, const Remark& remark, Cluster& cluster) {
  const Moment now = cluster.now();
  Subject& subject = SubjectOf(about);
  subject.paid_until = std::max(subject.paid_until, now.uptime);
  if (subject.paid_until >= now.uptime + kBurst * kSpacing - 1s) return;
  subject.paid_until += kSpacing;

  const auto find = [&](size_t hash) {
    return std::ranges::find_if(subject.told, [&](const Told& each) {
      return each.reason == remark.reason && each.message_hash == hash;
    });
  };
  size_t hash = std::hash<std::string>()(remark.message) | 1;
  if (find(hash) == subject.told.end() &&
      std::ranges::count(subject.told, remark.reason, &Told::reason) >= kMostAlike)
    hash = 0;
  const auto earlier = find(hash);
  const int64_t stamp = earlier != subject.told.end() ? earlier->stamp : NextStamp(now.wall);
  if (earlier == subject.told.end()) subject.told.push_back({remark.reason, hash, stamp});

  corev1::Event& event = Classic(about, remark, stamp, now.wall);
  if (hash == 0) event.mutable_message()->insert(0, "(combined from similar events): ");
  const ObjectPtr stored = cluster.state().Find(
      KeyOf<corev1::Event>(event.metadata().namespace_(), event.metadata().name()).ToString());
  if (stored != nullptr) {
    const auto before = Parse<corev1::Event>(stored->bytes);
    *event.mutable_first_timestamp() = before.first_timestamp();
    event.set_count(before.count() + 1);
  }
  cluster.Write(Because(about, stored != nullptr ? UpdateRequest(event) : CreateRequest(event)))
      .IgnoreError();
}

void RecordAction(const Object& about, const Remark& remark, std::string_view action,
                  std::string_view component, Cluster& cluster) {
  corev1::Event& event = Draft(about, remark, NextStamp(cluster.now().wall));
  event.mutable_action()->assign(action);
  event.mutable_reporting_component()->assign(component);
  event.mutable_reporting_instance()->assign("muster");
  SetTime(event.mutable_event_time(), cluster.now().wall);
  cluster.Write(Because(about, CreateRequest(event))).IgnoreError();
}

std::optional<Request> EventRecorder::RequestIfNew(const Object& about, const Remark& remark,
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
            Shortened(remark.message, kLongestMessage))
      return std::nullopt;
  }
  return Because(about, CreateRequest(Classic(about, remark, NextStamp(now), now)));
}

// Two generations keep the recent ones, at a bounded cost.
EventRecorder::Subject& EventRecorder::SubjectOf(const Object& about) {
  if (subjects_.size() >= kMostSubjects) older_subjects_ = std::exchange(subjects_, {});
  const std::string_view uid = about.metadata().uid();
  if (auto older = older_subjects_.extract(uid)) subjects_.insert(std::move(older));
  return subjects_[uid];
}

corev1::Event& EventRecorder::Classic(const Object& about, const Remark& remark, int64_t stamp,
                                      WallTime now) const {
  corev1::Event& event = Draft(about, remark, stamp);
  event.mutable_source()->mutable_component()->assign(component_);
  event.mutable_reporting_component()->assign(component_);
  SetTime(event.mutable_first_timestamp(), now);
  SetTime(event.mutable_last_timestamp(), now);
  event.set_count(1);
  return event;
}

}  // namespace muster
