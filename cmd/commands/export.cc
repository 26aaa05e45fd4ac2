#include "cmd/client/event_lines.h"
#include "cmd/commands/commands.h"

namespace muster {
namespace {

struct ExportOptions {
  std::string since;
  std::string until;
};

}  // namespace

void AddExport(Command& program) {
  Command command = program.Add(
      "export", "Print the log as event lines, for `muster import`",
      {"muster export > events.jsonl", "muster export --since 2h --until 1h | gzip > incident.gz"});
  auto& options = command.Keep<ExportOptions>();
  command.Asks(
      [&](Session& session) {
        return LineQuery("log")
            .With("base", "true")
            .With("since", options.since)
            .With("until", options.until)
            .PrintRaw(*session.client);
      },
      {"json"});
  command.When("--since", options.since, "Start with the objects as of this revision, time or age");
  command.When("--until", options.until, "Up to this one");
}

}  // namespace muster
