#include "cmd/client/print.h"
#include "cmd/commands/commands.h"

namespace muster {
namespace {

absl::Status CheckReplay(Session& session) {
  ASSIGN_OR_RETURN(const Json check, session.client->Call({.target = "/muster/v1/replay-check"}));
  const int64_t mismatches = check["mismatches"].integer();
  if (!session.PrintData(check)) {
    std::vector<Row> rows = {{"REVISION", "POD", "LOGGED", "DERIVED"}};
    for (const Json& each : check["firstMismatches"].items()) {
      const std::string& derived = each["derived"].text();
      rows.push_back({std::to_string(each["revision"].integer()), each["pod"].text(),
                      each["logged"].text(), derived.empty() ? "<none>" : derived});
    }
    if (mismatches > 0) PrintTable(rows);
    fmt::print("{} events, {} decisions derived again, {} mismatches\n", check["events"].integer(),
               check["decisions"].integer(), mismatches);
    if (const int64_t earlier = check["underOtherPolicy"].integer(); earlier > 0)
      fmt::print("{} of them were made under an earlier policy, and checked under it\n", earlier);
    if (const int64_t passed = check["underOtherRules"].integer(); passed > 0) {
      fmt::print("{} more were made under other rules than this program's, and passed over\n",
                 passed);
    }
  }
  return mismatches == 0 ? absl::OkStatus()
                         : Failure("the log's bindings differ from those derived again");
}

}  // namespace

void AddReplay(Command& program) {
  Command command =
      program.Add("replay", "Derive every logged binding again, and fail if one differs",
                  {"muster replay --check", "muster replay --check --data-dir copy -o json"});
  command.Asks(CheckReplay);
  command.Switch("--check", command.Keep<bool>(), "Compare with the log").Required();
}

}  // namespace muster
