#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/text.h"
#include "store/base/time.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

std::string StandingOf(const Json& minion) {
  std::string standing = Concat(minion["ready"].boolean() ? "Ready" : "NotReady",
                                minion["cordoned"].boolean() ? ",Cordoned" : "");
  if (!minion["held"].text().empty()) return standing + ",Held";
  return minion["listed"].boolean() ? standing : standing + ",Unlisted";
}

Row RowOf(const Json& minion, const Json& sources) {
  const auto share = [&](std::string_view key, auto format) {
    return Concat(format(minion["requested"][key].integer()), "/",
                  format(minion["allocatable"][key].integer()));
  };
  const std::string& source = minion["source"].text();
  const Json& age = sources[source]["ageSeconds"];
  return {
      minion["name"].text(),
      source.empty() ? "<none>" : source,
      StandingOf(minion),
      age.is_null() ? "-" : FormatAge(std::chrono::seconds(age.integer())),
      share("cpuMillis", [](int64_t millis) { return Quantity::FromMillis(millis).ToString(); }),
      share("memoryBytes", FormatBytes),
      share("pods", [](int64_t count) { return std::to_string(count); }),
      minion["held"].text().empty() ? "" : "held because " + minion["held"].text()};
}

absl::Status Change(Session& session, const char* method, const std::string& name,
                    std::string_view done) {
  ASSIGN_OR_RETURN(const Json reply,
                   session.client->Call({method, "/muster/v1/minions/" + UrlEscape(name)}));
  if (!session.PrintData(reply)) fmt::print("minion/{} {}\n", Printable(name), done);
  return absl::OkStatus();
}

absl::Status ShowMinions(Session& session) {
  ASSIGN_OR_RETURN(const Json reply, session.client->Call({.target = "/muster/v1/minions"}));
  if (session.PrintData(reply)) return absl::OkStatus();
  std::vector<Row> rows = {{"NAME", "SOURCE", "STATUS", "CACHE AGE", "CPU", "MEMORY", "PODS"}};
  for (const Json& minion : reply["minions"].items())
    rows.push_back(RowOf(minion, reply["sources"]));
  rows.size() > 1 ? PrintTable(rows)
                  : PrintMessage(
                        "there are no minions; see --machines in `muster serve --help`, or `muster "
                        "minions add`");
  for (const auto& [name, source] : reply["sources"].members()) {
    if (!source["error"].text().empty())
      PrintMessage(Concat("the ", name, " source fails: ", source["error"].text()));
    for (const Json& clash : source["clashes"].items())
      PrintMessage(Concat("the ", name, " source has several machines named ", clash.text()));
  }
  return absl::OkStatus();
}

absl::Status AddMinion(Session& session, const std::string& name) {
  return Change(
      session, "PUT", name,
      session.is_in_process ? "added; it becomes a Node when the server starts" : "added");
}

absl::Status RemoveMinion(Session& session, const std::string& name) {
  return Change(session, "DELETE", name, "removed");
}

}  // namespace

void AddMinions(Command& program) {
  Command minions =
      program.Add("minions", "Show each minion's source, health and load",
                  {"muster minions", "muster minions add rack-41", "muster minions remove rack-7"});
  minions.Asks(ShowMinions);
  auto& name = minions.Keep<std::string>();

  Command add = minions.Add("add", "Add a static minion, for good", {"muster minions add rack-41"});
  add.Asks([&](Session& session) { return AddMinion(session, name); });
  add.Text("name", "", name, "The minion").Required();

  Command remove = minions.Add("remove", "Remove a static or held minion, and its Node",
                               {"muster minions remove rack-7"});
  remove.Asks([&](Session& session) { return RemoveMinion(session, name); });
  remove.Text("name", "", name, "The minion").Required();
}

}  // namespace muster
