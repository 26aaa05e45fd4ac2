#include "cmd/client/why_text.h"
#include "cmd/commands/commands.h"
#include "store/base/text.h"

namespace muster {
namespace {

struct WhyOptions {
  std::string pod;
  std::string namespace_name;
  std::string at;
  std::string node;
};

// Takes "web", "pod/web" as kubectl does, and "shop/web" as this command prints it.
absl::StatusOr<std::string> TargetFor(const Session& session, const WhyOptions& options) {
  std::vector<std::string_view> parts = Split(options.pod, '/');
  if (parts.size() > 1 && IsOneOf(parts.front(), {"pod", "pods", "po"})) parts.erase(parts.begin());
  if (parts.empty() || parts.size() > 2 || Contains(parts, ""))
    return BadInput("{} is not NAME, pod/NAME or NAMESPACE/NAME", Quoted(options.pod));
  if (parts.size() == 2 && !IsOneOf(options.namespace_name, {"", parts.front()}))
    return BadInput("{} is not in the namespace that -n names", Quoted(options.pod));
  return Concat("/muster/v1/why/",
                UrlEscape(parts.size() == 2 ? std::string(parts.front())
                                            : session.Namespace(options.namespace_name)),
                "/", UrlEscape(parts.back()),
                options.at.empty() ? "" : "?at=", UrlEscape(options.at));
}

absl::Status ShowWhy(Session& session, const WhyOptions& options) {
  ASSIGN_OR_RETURN(const std::string target, TargetFor(session, options));
  ASSIGN_OR_RETURN(Json why, session.client->Call({.target = target}));
  if (!options.node.empty()) why.Slot("answer") = AnswerForNode(why, options.node);
  if (!session.PrintData(why)) PrintWhy(why, options.node);
  return absl::OkStatus();
}

}  // namespace

void AddWhy(Command& program) {
  Command command = program.Add(
      "why", "Explain a pod's binding, or why it waits, node by node",
      {"muster why web", "muster why web -n shop --node node-7", "muster why web --at 2h -o json"});
  auto& options = command.Keep<WhyOptions>();
  command.Asks([&](Session& session) { return ShowWhy(session, options); });
  command.Text("pod", "", options.pod, "Its name; it may be long gone").Required();
  command.Text("-n,--namespace", "NAME", options.namespace_name, "The pod's namespace");
  command.When("--at", options.at, "As of this revision, RFC 3339 time or age");
  command.Text("--node", "NAME", options.node, "Why not there?");
}

}  // namespace muster
