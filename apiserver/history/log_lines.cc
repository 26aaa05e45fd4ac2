#include "apiserver/history/event_lines.h"
#include "apiserver/history/filter.h"
#include "apiserver/history/moments.h"
#include "store/base/text.h"
#include "store/custom/custom_resource.h"
#include "store/log/past.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

class LogLines final : public LineStream {
 public:
  LogLines(const LineRequest& request, ObjectFilter filter, std::vector<Event> base, Revision after,
           Revision last)
      : store_(request.store),
        loop_(request.loop),
        writer_(request.Writer()),
        filter_(std::move(filter)),
        actor_(request.url.Get("actor")),
        base_(std::move(base)),
        position_(after),
        last_(last) {}

 private:
  absl::StatusOr<Flow> AddSlice(Appender& out) override {
    for (; !base_.empty(); base_.pop_back()) {
      if (!HasRoom(out)) return Flow::kMore;
      RETURN_IF_ERROR(Offer(out, base_.back()));
    }
    const Revision end = std::min(last_, store_.Snapshot().revision());
    absl::Status written;
    bool has_room = true;
    RETURN_IF_ERROR(
        store_.log().Scan(position_, end, SecretValues::kHidden, [&](const Event& event) {
          written = Offer(out, event);
          position_ = event.revision();
          has_room = HasRoom(out);
          return written.ok() && has_room;
        }));
    RETURN_IF_ERROR(written);
    if (!has_room) return Flow::kMore;
    if (end == last_) return Flow::kEnd;
    poll_ = loop_.After(50ms, [this] { Wake(); });
    return Flow::kIdle;
  }

  absl::Status Offer(Appender& out, const Event& event) {
    return filter_.Accepts(*event.object) && IsOneOf(actor_, {"", event.actor.name})
               ? writer_.Add(out, event)
               : absl::OkStatus();
  }

  const Store& store_;
  Loop& loop_;
  LineWriter writer_;
  const ObjectFilter filter_;
  const std::string actor_;
  std::vector<Event> base_;  // The next to be sent is last.
  Revision position_;
  const Revision last_;
  Loop::Timer poll_;
};

// The state at `revision` as the creations that would make it, newest first. They are Muster's own,
// so that none is taken for a decision.
absl::StatusOr<std::vector<Event>> BaseAt(const LineRequest& request, Revision revision) {
  const Log& log = request.store.log();
  ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects,
                   log.ObjectsAt(revision, AnyKind, request.present));
  std::ranges::sort(objects, std::greater(), &Object::revision);
  // What others are in or of comes first, though it may have changed after them.
  std::ranges::stable_partition(objects, [](const ObjectPtr& object) {
    return !object->Is("namespaces") && !object->Is(kDefinitions) && !object->Is(kForeignKinds);
  });
  ASSIGN_OR_RETURN(const PastMoment moment,
                   FindMoment(request.store, request.present, std::to_string(revision)));
  std::vector<Event> base;
  base.reserve(objects.size());
  for (ObjectPtr& object : objects)
    base.push_back({.object = std::move(object), .time = {moment.time}, .actor = {"muster", true}});
  return base;
}

// Unlike a past state, a range of events may start before what is kept.
absl::StatusOr<Revision> Bound(const LineRequest& request, std::string_view name, Revision absent) {
  if (!request.url.Has(name)) return absent;
  return FindRevision(request.store, request.present, request.url.Get(name));
}

}  // namespace

absl::StatusOr<HttpResponse> OpenLog(const LineRequest& request) {
  const Log& log = request.store.log();
  const bool follows = request.url.Flag("follow");
  ASSIGN_OR_RETURN(ObjectFilter filter, ObjectFilter::Of(request.url, log, request.present));
  RETURN_IF_ERROR(filter.Authorize(request.present, *request.user, "list"));
  if (follows) RETURN_IF_ERROR(filter.Authorize(request.present, *request.user, "watch"));

  ASSIGN_OR_RETURN(Revision after, Bound(request, "since", 0));
  ASSIGN_OR_RETURN(Revision last, Bound(request, "until", kNewestRevision));
  if (!follows) last = std::min(last, request.present.revision());
  RETURN_IF_ERROR(log.CheckKept(last));
  after = std::min(std::max(after, log.floor()), last);
  std::vector<Event> base;
  if (request.url.Flag("base") && after > 0) {
    ASSIGN_OR_RETURN(base, BaseAt(request, after));
  }
  return LineStream::Respond(
      std::make_unique<LogLines>(request, std::move(filter), std::move(base), after, last));
}

}  // namespace muster
