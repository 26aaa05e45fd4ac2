#include "cmd/client/change_text.h"
#include "cmd/client/event_lines.h"
#include "cmd/client/print.h"
#include "cmd/commands/commands.h"

namespace muster {
namespace {

struct DiffOptions {
  std::string from;
  std::string to;
  ObjectOptions objects;
};

void PrintDifference(const Json& line) {
  const std::string& type = line["type"].text();
  const std::string_view sign = type == "ADDED" ? "+ " : type == "DELETED" ? "- " : "~ ";
  std::string actors = ActorLabel(line);
  std::string_view separator = ", after ";
  for (const Json& actor : line["earlierActors"].items())
    actors += Concat(std::exchange(separator, " and "), actor.text());
  fmt::print("{}  (revision {} by {})\n",
             InColourOf(line, Concat(sign, ObjectLabel(line["object"]))),
             line["revision"].integer(), Printable(actors));
  PrintExplanation(line);
}

absl::Status ShowDiff(Session& session, const DiffOptions& options) {
  bool is_same = session.options.output.empty();
  RETURN_IF_ERROR(LineQuery("diff")
                      .With(options.objects)
                      .With("from", options.from)
                      .With("to", options.to)
                      .Print(session, [&](const Json& line) {
                        is_same = false;
                        PrintDifference(line);
                      }));
  if (is_same) PrintMessage("nothing changed");
  return absl::OkStatus();
}

}  // namespace

void AddDiff(Command& program) {
  Command command = program.Add("diff", "Show what changed between two moments",
                                {"muster diff 15m", "muster diff 2h 1h --kind deployments -n prod",
                                 "muster diff 120 180 -o json"});
  auto& options = command.Keep<DiffOptions>();
  command.Asks([&](Session& session) { return ShowDiff(session, options); }, {"json"});
  command.When("from", options.from, "A revision, RFC 3339 time or age").Required();
  command.When("to", options.to, "A later one; by default now");
  command.Text("--kind", "KIND", options.objects.kind, "Only this kind, such as pods; or pod/web");
  command.Text("--name", "NAME", options.objects.name, "Only objects of this name");
  command.Scope(options.objects.scope);
}

}  // namespace muster
