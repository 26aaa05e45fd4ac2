#include <absl/strings/ascii.h>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "controller/client/discovery.h"
#include "controller/client/paging.h"
#include "controller/client/past_client.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

struct GetOptions {
  std::string kind;
  std::string name;
  std::string at;
  ScopeOptions scope;
};

// As kubectl gives it: whole, but without the record of who manages it.
Json AsData(Json object, const RemoteResource& resource) {
  object.Slot("metadata").Take("managedFields");
  object.Slot("apiVersion") = resource.api_version;
  object.Slot("kind") = resource.kind;
  return object;
}

// By pages, since the records of managers are half of a list and need never be in memory together.
absl::StatusOr<Json> ListAsData(Client& client, const std::string& target,
                                const RemoteResource& resource) {
  Json list = Json::Object({{"apiVersion", "v1"},
                            {"kind", "List"},
                            {"metadata", Json::Object({{"resourceVersion", ""}})}});
  Json::Array& items = list.Slot("items").mutable_items();
  RETURN_IF_ERROR(ListInPages(client, {.target = target}, [&](Json item) {
                    items.push_back(AsData(std::move(item), resource));
                  }).status());
  return list;
}

std::vector<Row> RowsOf(const Json& table, bool is_wide, bool shows_namespace) {
  const Json::Array& columns = table["columnDefinitions"].items();
  const auto make_row = [&](const std::string& namespace_name, auto cell_at) {
    Row row(shows_namespace ? 1 : 0, namespace_name);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (is_wide || columns[i]["priority"].integer() == 0) row.push_back(cell_at(i));
    }
    return row;
  };
  std::vector<Row> rows = {make_row(
      "NAMESPACE", [&](size_t i) { return absl::AsciiStrToUpper(columns[i]["name"].text()); })};
  for (const Json& row : table["rows"].items()) {
    const Json::Array& cells = row["cells"].items();
    rows.push_back(make_row(row["object"]["metadata"]["namespace"].text(), [&](size_t i) {
      return i >= cells.size() ? "" : cells[i].is_string() ? cells[i].text() : ToText(cells[i]);
    }));
  }
  return rows;
}

absl::Status Get(Session& session, const GetOptions& options) {
  const auto [kind, name_after_slash] = Cut(options.kind, '/');
  const std::string_view name = options.name.empty() ? name_after_slash : options.name;
  const ScopeOptions& scope = options.scope;
  if (!name.empty() && (scope.all_namespaces || !scope.selector.empty()))
    return BadInput("a name cannot be given with -A or -l");
  PastClient client(*session.client, options.at);
  ASSIGN_OR_RETURN(const RemoteResource resource, Discovery(client).FindWord(kind));
  const std::string namespace_name = scope.all_namespaces || !resource.is_namespaced
                                         ? ""
                                         : session.Namespace(scope.namespace_name);

  ClientRequest request{.target = Concat(resource.Path(namespace_name, name),
                                         "?labelSelector=", UrlEscape(scope.selector))};
  if (IsOneOf(session.options.output, {"json", "yaml"})) {
    ASSIGN_OR_RETURN(Json data, name.empty() ? ListAsData(client, request.target, resource)
                                             : client.Call(request));
    session.PrintData(name.empty() ? std::move(data) : AsData(std::move(data), resource));
    return absl::OkStatus();
  }

  const bool shows_namespace = scope.all_namespaces && resource.is_namespaced;
  request.accept = "application/json;as=Table;v=v1;g=meta.k8s.io";
  if (!shows_namespace) request.target += "&includeObject=None";
  ASSIGN_OR_RETURN(const Json reply, client.Call(request));
  if (reply["rows"].items().empty()) {
    PrintMessage(Concat("no ", resource.plural, " found",
                        namespace_name.empty() ? "" : " in the namespace ", namespace_name));
  } else {
    PrintTable(RowsOf(reply, session.options.output == "wide", shows_namespace));
  }
  return absl::OkStatus();
}

}  // namespace

void AddGet(Command& program) {
  Command command = program.Add(
      "get", "Show objects, now or then",
      {"muster get pods -A -o wide", "muster get node node-1 -o json", "muster get pods --at 15m"});
  auto& options = command.Keep<GetOptions>();
  command.Asks([&](Session& session) { return Get(session, options); }, {"json", "yaml", "wide"});
  command.Text("kind", "", options.kind, "Such as pods, or pod/web").Required();
  command.Text("name", "", options.name, "One object");
  command.When("--at", options.at, "As of this revision, RFC 3339 time or age");
  command.Scope(options.scope);
}

}  // namespace muster
