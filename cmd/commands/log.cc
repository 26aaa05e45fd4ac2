#include <cstdio>

#include "cmd/commands/commands.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

struct LogOptions {
  std::string since;
  std::string until;
  bool follows = false;
  std::string kind;
  std::string name;
  std::string actor;
  ScopeOptions scope;
};

// The columns have fixed widths, since a line is printed before the next is known.
void PrintColumns(std::string_view revision, std::string_view time, std::string_view type,
                  std::string_view actor, std::string_view object) {
  fmt::print("{:<9} {:<24}  {:<8}  {:<21} {}\n", revision, time, type, Printable(actor),
             Printable(object));
}

absl::Status PrintLine(std::string_view line, bool is_json) {
  const bool is_error = line.starts_with(R"({"type":"ERROR")");
  if (is_json && !is_error) {
    fmt::print("{}\n", line);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Json event, ParseJson(line));
  if (is_error) return Failure("{}", event["object"]["message"].text());
  const Json& metadata = event["object"]["metadata"];
  const std::string& namespace_name = metadata["namespace"].text();
  constexpr size_t kThroughMilliseconds = 23;
  PrintColumns(ToText(event["revision"]),
               event["time"].text().substr(0, kThroughMilliseconds) + "Z", event["type"].text(),
               event["actor"].text(),
               Concat(Lower(event["object"]["kind"].text()), " ", namespace_name,
                      namespace_name.empty() ? "" : "/", metadata["name"].text()));
  return absl::OkStatus();
}

std::string TargetFor(const LogOptions& options) {
  const auto [kind, name_after_slash] = Cut(options.kind, '/');
  const std::initializer_list<std::pair<std::string_view, std::string_view>> parameters = {
      {"since", options.since},
      {"until", options.until},
      {"kind", kind},
      {"name", options.name.empty() ? name_after_slash : options.name},
      {"actor", options.actor},
      {"namespace",
       options.scope.all_namespaces ? std::string_view() : options.scope.namespace_name},
      {"labelSelector", options.scope.selector},
  };
  std::string target = Concat("/muster/v1/log?follow=", options.follows ? "true" : "false");
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) target += Concat("&", name, "=", UrlEscape(value));
  }
  return target;
}

absl::Status ShowLog(Session& session, const LogOptions& options) {
  const bool is_json = session.options.output == "json";
  bool needs_header = !is_json;
  std::string unfinished;
  absl::Status status;
  RETURN_IF_ERROR(
      session.client->Stream({.target = TargetFor(options)}, [&](std::string_view part) {
        if (std::exchange(needs_header, false))
          PrintColumns("REVISION", "TIME", "TYPE", "ACTOR", "OBJECT");
        while (Has(part, "\n")) {
          const auto [end_of_line, rest] = Cut(part, '\n');
          status.Update(PrintLine(std::exchange(unfinished, {}).append(end_of_line), is_json));
          part = rest;
        }
        unfinished += part;
        if (options.follows) static_cast<void>(std::fflush(stdout));
      }));
  return status;
}

}  // namespace

void AddLog(Command& program) {
  Command command = program.Add("log", "Show the events in the log",
                                {"muster log --since 15m", "muster log pod/web -o json",
                                 "muster log --actor scheduler --follow"});
  auto& options = command.Keep<LogOptions>();
  command.Asks([&](Session& session) { return ShowLog(session, options); }, {"json"});
  command.Text("kind,--kind", "KIND", options.kind, "Only this kind, such as pods; or pod/web");
  command.Text("name,--name", "NAME", options.name, "Only objects of this name");
  command.Text("--actor", "NAME", options.actor, "Only changes by this user or controller");
  command.When("--since", options.since, "After this revision, RFC 3339 time or age");
  command.When("--until", options.until, "Up to this one");
  command.Switch("-f,--follow", options.follows, "Wait for more, while the server runs");
  command.Scope(options.scope);
}

}  // namespace muster
