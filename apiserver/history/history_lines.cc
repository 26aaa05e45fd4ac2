#include "apiserver/history/event_lines.h"
#include "apiserver/history/filter.h"
#include "store/base/text.h"
#include "store/log/past.h"
#include "store/log/steady.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

// The chain leads backwards and the lines go forwards. Beyond this, events are read a second time.
constexpr size_t kMaxHeldBytes = size_t{32} << 20;

struct Changes {
  // Each is newest first.
  std::vector<Event> newer;
  std::vector<Revision> older;
};

class HistoryLines final : public LineStream {
 public:
  HistoryLines(const LineRequest& request, Changes changes)
      : log_(request.store.log()), writer_(request.Writer(true)), changes_(std::move(changes)) {}

 private:
  absl::StatusOr<Flow> AddSlice(Appender& out) override {
    for (; !changes_.older.empty(); changes_.older.pop_back()) {
      if (!HasRoom(out)) return Flow::kMore;
      ASSIGN_OR_RETURN(const std::optional<Event> event, log_.Read(changes_.older.back()));
      if (event) RETURN_IF_ERROR(writer_.Add(out, *event));
    }
    for (; !changes_.newer.empty(); changes_.newer.pop_back()) {
      if (!HasRoom(out)) return Flow::kMore;
      RETURN_IF_ERROR(writer_.Add(out, changes_.newer.back()));
    }
    return Flow::kEnd;
  }

  const Log& log_;
  LineWriter writer_;
  Changes changes_;
};

}  // namespace

absl::StatusOr<HttpResponse> OpenHistory(const LineRequest& request) {
  const Log& log = request.store.log();
  ASSIGN_OR_RETURN(const ObjectFilter filter, ObjectFilter::Of(request.url, log, request.present));
  if (filter.resource == nullptr || filter.name.empty() ||
      filter.resource->is_namespaced == filter.namespace_name.empty())
    return BadInput("history needs a kind, a name and, if the kind has them, a namespace");
  RETURN_IF_ERROR(filter.Authorize(request.present, *request.user, "get"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> limit, request.url.Integer("limit"));
  if (limit && *limit < 1) return BadInput("limit must be 1 or more");

  const std::string key =
      Key{filter.resource->storage_name, filter.namespace_name, filter.name}.ToString();
  Changes changes;
  int64_t count = 0;
  RETURN_IF_ERROR(ReadSteadily(log, [&] {
    changes = {};
    count = 0;
    size_t bytes = 0;
    return ScanChanges(log, request.present, key, request.present.revision(), [&](Event& event) {
      const bool is_held = bytes < kMaxHeldBytes;
      bytes += sizeof(Event) + event.object->bytes.size();
      is_held ? changes.newer.push_back(std::move(event))
              : changes.older.push_back(event.revision());
      return ++count != limit;
    });
  }));
  if (count == 0 && request.present.Find(key) == nullptr) {
    return ApiError(
        404, "NotFound",
        Concat("the log has no ", Lower(filter.resource->type->name), " ", Quoted(filter.name),
               filter.namespace_name.empty()
                   ? ""
                   : " in the namespace " + Quoted(filter.namespace_name)));
  }
  return LineStream::Respond(std::make_unique<HistoryLines>(request, std::move(changes)));
}

}  // namespace muster
