#include "apiserver/history/event_lines.h"

#include "apiserver/rest/format.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/log/past.h"
#include "store/log/when.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// Returns the revision that was current then.
absl::StatusOr<Revision> ResolveWhen(std::string_view text, const Store& store) {
  ASSIGN_OR_RETURN(const When when, ParseWhen(text));
  return RevisionAt(store.log(), when, store.Now().wall, store.Snapshot().revision());
}

struct Filter {
  bool Accepts(const Event& event) const {
    const Key key = Key::Parse(event.object->key);
    return (resource == nullptr || key.resource == resource->storage_name) &&
           IsOneOf(namespace_name, {"", key.namespace_name}) && IsOneOf(name, {"", key.name}) &&
           IsOneOf(actor, {"", event.actor.name}) &&
           labels.MatchesWith(
               [&](std::string_view label) { return event.object->metadata().Label(label); });
  }

  ResourcePtr resource;
  std::string namespace_name;
  std::string name;
  std::string actor;
  Selector labels;
};

void AddLine(Appender& out, const Event& event) {
  const ResourcePtr resource = ResourceOf(*event.object);
  out.Add(fmt::format(R"({{"revision":{},"time":"{}","type":"{}","actor":)", event.revision(),
                      FormatMicros(event.time.wall), NameOf(event.type)));
  AddJsonString(out, event.actor.name);
  if (event.cause != 0) out.Add(fmt::format(R"(,"cause":{})", event.cause));
  out.Add(R"(,"object":)");
  AddJson(out, *resource->type, resource->Show(*event.object), resource->type_meta());
  out.Add("}\n");
}

class EventLines final : public BodyStream {
 public:
  EventLines(const Store& store, Loop& loop, Filter filter, Revision after, Revision last)
      : store_(store), loop_(loop), filter_(std::move(filter)), position_(after), last_(last) {}

  Flow Read(std::string& text) override {
    constexpr int kEventsPerSlice = 2048;
    const Revision end = std::min(last_, store_.Snapshot().revision());
    Appender out(text);
    int scanned = 0;
    bool is_cut_short = false;
    const absl::Status status =
        store_.log().Scan(position_, end, SecretValues::kHidden, [&](const Event& event) {
          if (filter_.Accepts(event)) AddLine(out, event);
          position_ = event.revision();
          is_cut_short = ++scanned == kEventsPerSlice || out.size() >= kSliceBytes;
          return !is_cut_short;
        });
    if (!status.ok()) {
      out.Add(Concat(R"({"type":"ERROR","object":)", Trim(ErrorResponse(status).body), "}\n"));
      return Flow::kEnd;
    }
    if (is_cut_short) return Flow::kMore;
    if (end == last_) return Flow::kEnd;
    poll_ = loop_.After(50ms, [this] { Wake(); });
    return Flow::kIdle;
  }

 private:
  const Store& store_;
  Loop& loop_;
  const Filter filter_;
  Revision position_;
  const Revision last_;
  Loop::Timer poll_;
};

}  // namespace

absl::StatusOr<HttpResponse> OpenEventLines(const Url& url, const Store& store, Loop& loop) {
  Filter filter{.namespace_name = std::string(url.Get("namespace")),
                .name = std::string(url.Get("name")),
                .actor = std::string(url.Get("actor"))};
  ASSIGN_OR_RETURN(filter.labels, Selector::ParseLabels(url.Get("labelSelector")));
  if (const std::string kind = Lower(url.Get("kind")); !kind.empty()) {
    for (const ResourcePtr& each : AllResources(store.Snapshot())) {
      if (filter.resource == nullptr &&
          (IsOneOf(kind, {each->plural, each->storage_name, Lower(each->type->name)}) ||
           Contains(each->short_names, kind)))
        filter.resource = each;
    }
    if (filter.resource == nullptr)
      return BadInput("the server doesn't have a resource type {}", Quoted(kind));
  }
  Revision after = 0;
  Revision last = url.Flag("follow") ? kNewestRevision : store.Snapshot().revision();
  if (url.Has("since")) {
    ASSIGN_OR_RETURN(after, ResolveWhen(url.Get("since"), store));
  }
  if (url.Has("until")) {
    ASSIGN_OR_RETURN(const Revision until, ResolveWhen(url.Get("until"), store));
    last = std::min(last, until);
  }
  return HttpResponse{.content_type = kJsonType,
                      .rest = std::make_unique<EventLines>(store, loop, std::move(filter),
                                                           std::min(after, last), last)};
}

}  // namespace muster
