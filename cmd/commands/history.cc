#include "cmd/client/change_text.h"
#include "cmd/client/event_lines.h"
#include "cmd/client/print.h"
#include "cmd/commands/commands.h"

namespace muster {
namespace {

struct HistoryOptions {
  ObjectOptions object;
  std::string limit;
};

class HistoryPrinter {
 public:
  void Print(const Json& line) {
    if (std::exchange(is_empty_, false)) PrintEventHeading(false);
    if (IsNoise(line)) return void(++noise_);
    EndRun();
    if (std::exchange(is_deleted_, line["type"] == "DELETED"))
      fmt::print("--- a new object of the same name ---\n");
    PrintEventRow(line, false);
    PrintExplanation(line);
  }

  void Finish() {
    EndRun();
    if (is_empty_) PrintMessage("it has not changed within the history that is kept");
  }

 private:
  void EndRun() {
    if (const int64_t count = std::exchange(noise_, 0); count > 0)
      fmt::print("... {} {} to heartbeats or bookkeeping alone\n", count,
                 count == 1 ? "change" : "changes");
  }

  bool is_empty_ = true;
  bool is_deleted_ = false;
  int64_t noise_ = 0;
};

absl::Status ShowHistory(Session& session, HistoryOptions options) {
  if (options.object.name.empty() && Cut(options.object.kind, '/').second.empty())
    return BadInput("name one object, as in pod/web; `muster log KIND` shows a whole kind");
  if (!options.limit.empty() && ParseInteger<int64_t>(options.limit).value_or(0) < 1)
    return BadInput("--limit must be a number, 1 or more");
  std::string& namespace_name = options.object.scope.namespace_name;
  namespace_name = session.Namespace(namespace_name);
  HistoryPrinter printer;
  RETURN_IF_ERROR(LineQuery("history")
                      .With(options.object)
                      .With("limit", options.limit)
                      .Print(session, [&](const Json& line) { printer.Print(line); }));
  if (session.options.output.empty()) printer.Finish();
  return absl::OkStatus();
}

}  // namespace

void AddHistory(Command& program) {
  Command command =
      program.Add("history", "Show each change to one object, who made it and why",
                  {"muster history pod/web", "muster history deployment/shop -n prod --limit 10",
                   "muster history node/node-1 -o json"});
  auto& options = command.Keep<HistoryOptions>();
  command.Asks([&](Session& session) { return ShowHistory(session, options); }, {"json"});
  command.Text("kind", "", options.object.kind, "KIND/NAME; it may be long gone").Required();
  command.Text("name", "", options.object.name, "Or the name apart");
  command.Text("-n,--namespace", "NAME", options.object.scope.namespace_name, "Its namespace");
  command.Text("--limit", "N", options.limit, "Only the last N changes");
}

}  // namespace muster
