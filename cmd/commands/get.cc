#include <absl/strings/ascii.h>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "controller/client/discovery.h"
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

// As kubectl gives it: a List of whole objects, without the record of who manages them.
Json AsData(Json reply, const RemoteResource& resource, bool is_list) {
  if (!is_list) {
    reply.Slot("metadata").Take("managedFields");
    reply.Slot("apiVersion") = resource.api_version;
    reply.Slot("kind") = resource.kind;
    return reply;
  }
  Json items = reply.Take("items");
  for (Json& item : items.mutable_items()) item = AsData(std::move(item), resource, false);
  Json list = Json::Object({{"apiVersion", "v1"},
                            {"kind", "List"},
                            {"metadata", Json::Object({{"resourceVersion", ""}})}});
  list.Slot("items") = std::move(items);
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
  const bool wants_data = IsOneOf(session.options.output, {"json", "yaml"});
  if (!wants_data) request.accept = "application/json;as=Table;v=v1;g=meta.k8s.io";
  ASSIGN_OR_RETURN(Json reply, client.Call(request));
  if (wants_data) {
    session.PrintData(AsData(std::move(reply), resource, name.empty()));
  } else if (reply["rows"].items().empty()) {
    PrintMessage(Concat("no ", resource.plural, " found",
                        namespace_name.empty() ? "" : " in the namespace ", namespace_name));
  } else {
    PrintTable(RowsOf(reply, session.options.output == "wide",
                      scope.all_namespaces && resource.is_namespaced));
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
