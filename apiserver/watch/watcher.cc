#include "apiserver/watch/watcher.h"

#include <endian.h>

#include "apiserver/watch/hub.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/extend/conversion.h"
#include "store/log/past.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxBufferBytes = size_t{4} << 20;
constexpr int kEventsPerSlice = 2048;
constexpr Duration kBookmarkPeriod = 1min;
constexpr int64_t kLongestSeconds = int64_t{365} * 24 * 3600;

// `add_object` adds the object in the format's encoding.
template <typename AddBody>
void AddFrame(std::string& frames, Format format, std::string_view type, AddBody add_object) {
  Appender out(frames);
  if (format.encoding != Format::Encoding::kProtobuf) {
    out.Add(R"({"type":")");
    out.Add(type);
    out.Add(R"(","object":)");
    add_object(out);
    out.Add("}\n");
    return;
  }
  constexpr uint32_t kRawField = 1;
  uint32_t size = 0;
  out.Extend(sizeof(size));
  const size_t start = out.size();
  AddBytesField(out, metav1::WatchEvent::kTypeFieldNumber, type);
  AddMessageField(out, metav1::WatchEvent::kObjectFieldNumber,
                  [&] { AddMessageField(out, kRawField, [&] { add_object(out); }); });
  size = htobe32(out.size() - start);
  std::memcpy(out.data() + start - sizeof(size), &size, sizeof(size));
}

void AddObjectFrame(std::string& frames, Format format, const Resource& resource,
                    std::string_view type, std::string_view versioned) {
  AddFrame(frames, format, type,
           [&](Appender& out) { AddObject(out, format, resource, versioned); });
}

}  // namespace

const std::string& Frames::Get(Format format, const Resource& resource, EventType type) {
  for (const Frame& frame : frames_) {
    if (frame.format == format && frame.resource == &resource && frame.type == type)
      return frame.bytes;
  }
  // An object that leaves a selection is shown as it last was within it.
  const bool has_left = type == EventType::kDeleted && event_.type != EventType::kDeleted;
  std::string& bytes = frames_.emplace_back(Frame{format, &resource, type}).bytes;
  AddObjectFrame(bytes, format, resource, NameOf(type),
                 resource.Show(has_left ? *event_.before : *event_.object, event_.revision()));
  return bytes;
}

absl::StatusOr<HttpResponse> Watcher::Open(const Call& call, WatchHub& hub,
                                           std::optional<State> past) {
  ASSIGN_OR_RETURN(Selection selection, Selection::Of(call));
  ASSIGN_OR_RETURN(const ListOptions options, ListOptions::Of(call.url, true));
  if (call.format.encoding == Format::Encoding::kYaml)
    return ApiError(406, "NotAcceptable", "a watch cannot be sent as YAML");
  const bool is_protobuf = call.format.encoding == Format::Encoding::kProtobuf;
  return HttpResponse{
      .content_type = is_protobuf ? "application/vnd.kubernetes.protobuf;stream=watch" : kJsonType,
      .rest = std::make_unique<Watcher>(hub, std::move(selection), call.format, options,
                                        std::move(past))};
}

Watcher::Watcher(WatchHub& hub, Selection selection, Format format, const ListOptions& options,
                 std::optional<State> past)
    : hub_(hub),
      selection_(std::move(selection)),
      format_(format),
      options_(options),
      stops_at_(past ? std::optional(past->revision()) : std::nullopt) {
  hub_.Add(*this);
  const Store& store = hub_.store();
  State newest = past ? *std::move(past) : store.Snapshot();
  const bool sends_state = options_.sends_initial_events.value_or(options_.revision == 0);
  position_ = sends_state || options_.revision == 0 ? newest.revision() : options_.revision;
  absl::Status status = CheckReached(options_.revision, newest.revision());
  if (!stops_at_)
    status.Update(CheckRecent(store.log(), position_, newest.revision(), store.Now().uptime));
  if (sends_state) {
    initial_ = std::move(newest);
    phase_ = Phase::kInitial;
  }
  if (!status.ok()) Fail(status);

  // Clients expect to be sent away in the end; the spread keeps them from returning together.
  const int64_t asked = std::min(options_.timeout_seconds.value_or(0), kLongestSeconds);
  const Duration timeout = asked > 0 ? std::chrono::seconds(asked)
                                     : 30min + std::chrono::seconds(hub_.random().Below(1800));
  timeout_timer_ = hub_.loop().After(timeout, [this] { End(); });
  if (options_.allows_bookmarks)
    bookmark_timer_ = hub_.loop().After(kBookmarkPeriod, [this] { OnBookmarkTime(); });
}

Watcher::~Watcher() { hub_.Remove(*this); }

BodyStream::Flow Watcher::Read(std::string& out) {
  if (buffer_.empty() && phase_ == Phase::kInitial) SendInitialSlice();
  if (buffer_.empty() && phase_ == Phase::kCatchingUp) {
    if (const absl::Status status = CatchUpSlice(); !status.ok()) Fail(status);
  }
  out.swap(buffer_);
  return phase_ == Phase::kEnded ? Flow::kEnd : phase_ == Phase::kLive ? Flow::kIdle : Flow::kMore;
}

void Watcher::Offer(Frames& frames) {
  if (stops_at_ || phase_ != Phase::kLive || frames.event().revision() <= position_) return;
  const bool was_empty = buffer_.empty();
  Send(frames);
  if (phase_ == Phase::kLive && buffer_.size() > kMaxBufferBytes) phase_ = Phase::kCatchingUp;
  if (was_empty && !buffer_.empty()) Wake();
}

void Watcher::SendInitialSlice() {
  const auto send = [&](const ObjectPtr& object) {
    if (!CanShow(*object)) return false;
    AddObjectFrame(buffer_, format_, selection_.resource(), NameOf(EventType::kAdded),
                   selection_.resource().Show(*object));
    format_.has_columns = false;
    last_initial_key_ = object->key;
    return buffer_.size() < kSliceBytes;
  };
  const auto stopped_at =
      selection_.Scan(*initial_, std::string(last_initial_key_), send, Pace::kBrief);
  if (stopped_at) last_initial_key_ = *stopped_at;
  if (stopped_at || phase_ == Phase::kEnded || buffer_.size() >= kSliceBytes) return;
  if (options_.sends_initial_events && options_.allows_bookmarks) SendBookmark(true);
  initial_.reset();
  phase_ = Phase::kCatchingUp;
}

absl::Status Watcher::CatchUpSlice() {
  const Log& log = hub_.store().log();
  const Revision last_change = stops_at_ ? *stops_at_ : hub_.LastChangeOf(selection_.resource());
  const SecretValues values = stops_at_ ? SecretValues::kHidden : SecretValues::kShown;
  if (position_ < last_change) {
    RETURN_IF_ERROR(stops_at_
                        ? CheckUnexpired(log, position_)
                        : CheckRecent(log, position_, last_change, hub_.store().Now().uptime));
    absl::StatusOr<ObjectPtr> before = nullptr;
    int scanned = 0;
    const auto send = [&](Event& event) {
      if (event.object->key.starts_with(selection_.prefix())) {
        // Otherwise an object is in the selection all its life, whatever it was before.
        before = selection_.looks_inside()         ? ObjectBefore(log, event, values)
                 : event.type == EventType::kAdded ? nullptr
                                                   : event.object;
        if (!before.ok()) return false;
        event.before = *before;
        Frames frames(event);
        Send(frames);
      }
      position_ = event.revision();
      return ++scanned < kEventsPerSlice && phase_ != Phase::kEnded && buffer_.size() < kSliceBytes;
    };
    RETURN_IF_ERROR(stops_at_ ? log.Scan(position_, last_change, values, send)
                              : ScanRecent(log, position_, last_change, values, send));
    RETURN_IF_ERROR(before.status());
    if (scanned == 0) position_ = last_change;  // It is a revision that the log lacks.
  }
  if (phase_ != Phase::kEnded && position_ >= last_change) phase_ = Phase::kLive;
  return absl::OkStatus();
}

void Watcher::Send(Frames& frames) {
  const Event& event = frames.event();
  position_ = event.revision();
  const bool was_selected = event.before != nullptr && selection_.Matches(*event.before);
  const bool is_selected = event.after() != nullptr && selection_.Matches(*event.after());
  if ((!was_selected && !is_selected) ||
      !CanShow(is_selected || event.after() == nullptr ? *event.object : *event.before))
    return;
  const EventType type = !was_selected ? EventType::kAdded
                         : is_selected ? EventType::kModified
                                       : EventType::kDeleted;
  buffer_ += frames.Get(format_, selection_.resource(), type);
  format_.has_columns = false;
}

// Otherwise the watch ends, so that its client lists again.
bool Watcher::CanShow(const Object& object) {
  if (!LacksView(selection_.resource(), object)) return true;
  Fail(CheckHasView(selection_.resource(), object));
  return false;
}

void Watcher::SendBookmark(bool ends_initial_events) {
  if (phase_ == Phase::kLive && !stops_at_) position_ = std::max(position_, hub_.revision());
  metav1::PartialObjectMetadata bookmark;
  bookmark.mutable_metadata()->set_resource_version(std::to_string(position_));
  if (ends_initial_events)
    Slot(bookmark.mutable_metadata()->mutable_annotations(), "k8s.io/initial-events-end") = "true";
  AddObjectFrame(buffer_, format_, selection_.resource(), "BOOKMARK", bookmark.SerializeAsString());
}

void Watcher::Fail(const absl::Status& error) {
  const HttpResponse status =
      ErrorResponse(error, {.encoding = format_.encoding == Format::Encoding::kProtobuf
                                            ? format_.encoding
                                            : Format::Encoding::kJson});
  AddFrame(buffer_, format_, "ERROR", [&](Appender& out) {
    out.Add(status.content_type == kJsonType ? Trim(status.body) : status.body);
  });
  phase_ = Phase::kEnded;
}

void Watcher::OnBookmarkTime() {
  if (phase_ == Phase::kLive) SendBookmark(false);
  bookmark_timer_ = hub_.loop().After(kBookmarkPeriod, [this] { OnBookmarkTime(); });
  Wake();
}

void Watcher::End() {
  if (phase_ == Phase::kLive && options_.allows_bookmarks) SendBookmark(false);
  phase_ = Phase::kEnded;
  Wake();
}

}  // namespace muster
