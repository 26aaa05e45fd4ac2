#include "controller/record/watch.h"

#include "store/base/random.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster::record {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxLineBytes = size_t{64} << 20;

absl::Status ReadLine(std::string_view line,
                      const std::function<void(std::string_view, Json)>& visit) {
  if (Trim(line).empty()) return absl::OkStatus();
  Json event = ParseJson(line).value_or(Json());
  Json object = event.Take("object");
  const std::string& type = event["type"].text();
  if (type == "ERROR") return ErrorOfHttp(object["code"].integer(), object["message"].text());
  if (!IsOneOf(type, {"ADDED", "MODIFIED", "DELETED", "BOOKMARK"}) ||
      object["metadata"]["resourceVersion"].text().empty())
    return absl::DataLossError("the watch sent a line that is not an event");
  visit(type, std::move(object));
  return absl::OkStatus();
}

}  // namespace

absl::Status WatchFrom(Client& client, const RemoteResource& resource, const Position& position,
                       const std::function<void(std::string_view type, Json object)>& visit,
                       const std::stop_token& stop) {
  const std::chrono::seconds length = 5min + std::chrono::seconds(Random().Below(300));
  std::stop_source end;
  const std::stop_callback ends_with_caller(stop, [&] { end.request_stop(); });
  const ClientRequest request{
      .target =
          fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                      resource.Path(position.namespace_name), length.count(),
                      UrlEscape(position.resource_version)),
      .timeout = length + 30s,
      .stop = end.get_token()};
  absl::Status status;
  std::string line;
  const absl::Status exchange = client.Stream(request, [&](std::string_view part) {
    while (status.ok() && Has(part, "\n")) {
      const auto [end_of_line, rest] = Cut(part, '\n');
      status = ReadLine(std::exchange(line, {}).append(end_of_line), visit);
      part = rest;
    }
    line += part;
    if (line.size() > kMaxLineBytes) status.Update(absl::DataLossError("an event is too long"));
    if (!status.ok()) end.request_stop();
  });
  status.Update(exchange);
  // A source that was restored from a backup has not come as far as the recording.
  const bool is_ahead = Has(MessageOf(status), "Too large resource version");
  return is_ahead ? absl::OutOfRangeError(status.message()) : status;
}

}  // namespace muster::record
