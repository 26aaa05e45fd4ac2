#include "cmd/client/event_lines.h"

#include <cstdio>

#include "store/codec/json_text.h"

namespace muster {

LineQuery& LineQuery::With(std::string_view name, std::string_view value) {
  if (!value.empty())
    target_ += Concat(target_.ends_with('?') ? "" : "&", name, "=", UrlEscape(value));
  return *this;
}

LineQuery& LineQuery::With(const ObjectOptions& objects) {
  const auto [kind, name_after_slash] = Cut(objects.kind, '/');
  if (!objects.scope.all_namespaces) With("namespace", objects.scope.namespace_name);
  return With("kind", kind)
      .With("name", objects.name.empty() ? name_after_slash : objects.name)
      .With("labelSelector", objects.scope.selector);
}

absl::Status LineQuery::PrintRaw(Client& client) const {
  return ForEach(client, [](std::string_view line) {
    fmt::print("{}\n", line);
    return absl::OkStatus();
  });
}

absl::Status LineQuery::Print(Session& session, const std::function<void(const Json&)>& print) {
  if (session.options.output == "json") return PrintRaw(*session.client);
  return With("brief", "true").ForEach(*session.client, [&](std::string_view line) -> absl::Status {
    ASSIGN_OR_RETURN(const Json event, ParseJson(line));
    print(event);
    return absl::OkStatus();
  });
}

absl::Status LineQuery::ForEach(Client& client,
                                const std::function<absl::Status(std::string_view)>& visit) const {
  const auto take = [&](std::string_view line) {
    if (!line.starts_with(R"({"type":"ERROR")")) return visit(line);
    return Failure("{}", ParseJson(line).value_or(Json())["object"]["message"].text());
  };
  std::string unfinished;
  absl::Status status;
  RETURN_IF_ERROR(client.Stream({.target = target_}, [&](std::string_view part) {
    while (Has(part, "\n")) {
      const auto [end_of_line, rest] = Cut(part, '\n');
      status.Update(take(std::exchange(unfinished, {}).append(end_of_line)));
      part = rest;
    }
    unfinished += part;
    static_cast<void>(std::fflush(stdout));  // The next part may be long in coming.
  }));
  return status;
}

}  // namespace muster
