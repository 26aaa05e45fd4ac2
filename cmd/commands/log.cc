#include "cmd/client/change_text.h"
#include "cmd/client/event_lines.h"
#include "cmd/commands/commands.h"

namespace muster {
namespace {

struct LogOptions {
  std::string since;
  std::string until;
  bool follows = false;
  bool shows_changes = false;
  std::string actor;
  ObjectOptions objects;
};

absl::Status ShowLog(Session& session, const LogOptions& options, bool shows_changes) {
  bool needs_heading = true;
  return LineQuery("log")
      .With(options.objects)
      .With("since", options.since)
      .With("until", options.until)
      .With("actor", options.actor)
      .With("follow", options.follows ? "true" : "")
      .With("diff", shows_changes ? "true" : "")
      .Print(session, [&](const Json& line) {
        if (IsNoise(line)) return;
        if (std::exchange(needs_heading, false)) PrintEventHeading(true);
        PrintEventRow(line, true);
        if (shows_changes) PrintExplanation(line);
      });
}

}  // namespace

void AddLog(Command& program) {
  Command command = program.Add("log", "Show the events in the log",
                                {"muster log --since 15m", "muster log pod/web -o json",
                                 "muster log --actor scheduler --since 0s --follow"});
  auto& options = command.Keep<LogOptions>();
  command.Asks(
      [&options, command](Session& session) {
        const bool is_watched = options.follows && session.options.output.empty();
        return ShowLog(session, options,
                       command.WasGiven("--diff") ? options.shows_changes : is_watched);
      },
      {"json"});
  command.Text("kind,--kind", "KIND", options.objects.kind,
               "Only this kind, such as pods; or pod/web");
  command.Text("name,--name", "NAME", options.objects.name, "Only objects of this name");
  command.Text("--actor", "NAME", options.actor, "Only changes by this user or controller");
  command.When("--since", options.since, "After this revision, RFC 3339 time or age");
  command.When("--until", options.until, "Up to this one");
  command.Switch("-f,--follow", options.follows, "Wait for more, while the server runs");
  command.Switch("--diff", options.shows_changes,
                 "Show what changed and why; --follow does by default");
  command.Scope(options.objects.scope);
}

}  // namespace muster
