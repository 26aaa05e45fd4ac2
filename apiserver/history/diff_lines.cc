#include "apiserver/history/event_lines.h"
#include "apiserver/history/filter.h"
#include "apiserver/history/moments.h"
#include "store/base/text.h"

namespace muster {
namespace {

// How far back from an object's last change the others who changed it are looked for.
constexpr int kMostEarlierChanges = 16;

// One key at the two moments. A side that lacks it is nullptr.
struct Versions {
  const std::string& key() const { return (after != nullptr ? after : before)->key; }

  ObjectPtr before;
  ObjectPtr after;
};

class DiffLines final : public LineStream {
 public:
  DiffLines(const LineRequest& request, Revision from, std::vector<Versions> differing)
      : log_(request.store.log()),
        writer_(request.Writer(true)),
        from_(from),
        differing_(std::move(differing)) {}

 private:
  absl::StatusOr<Flow> AddSlice(Appender& out) override {
    constexpr int kObjectsPerSlice = 32;  // Each takes many reads.
    for (int i = 0; i < kObjectsPerSlice; ++i, differing_.pop_back()) {
      if (differing_.empty()) return Flow::kEnd;
      auto [before, after] = std::move(differing_.back());
      if (before != nullptr &&
          (after == nullptr || before->metadata().uid() != after->metadata().uid()))
        RETURN_IF_ERROR(AddDeletion(out, *std::exchange(before, nullptr)));
      if (after != nullptr) RETURN_IF_ERROR(AddChange(out, std::move(before), *after));
    }
    return Flow::kMore;
  }

  absl::Status AddDeletion(Appender& out, const Object& before) {
    ASSIGN_OR_RETURN(const Revision revision, log_.DeletionFrom(before.key, from_ + 1));
    ASSIGN_OR_RETURN(const std::optional<Event> deletion, log_.Read(revision));
    return deletion ? writer_.Add(out, *deletion) : absl::OkStatus();
  }

  absl::Status AddChange(Appender& out, ObjectPtr before, const Object& after) {
    ASSIGN_OR_RETURN(std::optional<Event> last, log_.Read(after.revision));
    if (!last) return absl::OkStatus();
    Json::Array others;
    Revision earlier = last->previous_revision;
    for (int i = 0; i < kMostEarlierChanges && earlier > from_; ++i) {
      ASSIGN_OR_RETURN(const std::optional<Event> event, log_.Read(earlier));
      if (!event) break;
      if (event->actor.name != last->actor.name && !Contains(others, event->actor.name))
        others.emplace_back(event->actor.name);
      earlier = event->previous_revision;
    }
    last->type = before != nullptr ? EventType::kModified : EventType::kAdded;
    last->before = std::move(before);
    return writer_.AddSummary(out, *last, others);
  }

  const Log& log_;
  LineWriter writer_;
  const Revision from_;
  std::vector<Versions> differing_;  // The next to be sent is last.
};

absl::StatusOr<std::vector<Versions>> Differing(const LineRequest& request,
                                                const ObjectFilter& filter, Revision from,
                                                Revision to) {
  const auto is_wanted = [&](std::string_view kind) { return filter.AcceptsKind(kind); };
  absl::flat_hash_map<std::string_view, Versions> by_key;
  for (const auto& [revision, side] :
       {std::pair(from, &Versions::before), {to, &Versions::after}}) {
    ASSIGN_OR_RETURN(const std::vector<ObjectPtr> objects,
                     request.store.log().ObjectsAt(revision, is_wanted, request.present));
    for (const ObjectPtr& object : objects) by_key[object->key].*side = object;
  }
  const auto is_accepted = [&](const ObjectPtr& each) {
    return each != nullptr && filter.Accepts(*each);
  };
  std::vector<Versions> differing;
  for (const auto& [key, each] : by_key) {
    const bool has_changed = each.after == nullptr || each.after->revision > from;
    if (has_changed && (is_accepted(each.before) || is_accepted(each.after)))
      differing.push_back(each);
  }
  std::ranges::sort(differing, std::greater(), &Versions::key);
  return differing;
}

}  // namespace

absl::StatusOr<HttpResponse> OpenDiff(const LineRequest& request) {
  const auto& [store, loop, present, user, url] = request;
  ASSIGN_OR_RETURN(const ObjectFilter filter, ObjectFilter::Of(url, store.log(), present));
  RETURN_IF_ERROR(filter.Authorize(present, *user, "list"));
  ASSIGN_OR_RETURN(const PastMoment from, FindMoment(store, present, url.Get("from")));
  ASSIGN_OR_RETURN(const PastMoment to, url.Has("to") ? FindMoment(store, present, url.Get("to"))
                                                      : PastMoment{present.revision()});
  if (from.revision > to.revision)
    return BadInput("{} is later than {}; give the earlier first", url.Get("from"), url.Get("to"));
  ASSIGN_OR_RETURN(std::vector<Versions> differing,
                   Differing(request, filter, from.revision, to.revision));
  return LineStream::Respond(
      std::make_unique<DiffLines>(request, from.revision, std::move(differing)));
}

}  // namespace muster
