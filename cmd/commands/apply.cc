#include "cmd/client/manifests.h"
#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "controller/client/discovery.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

struct ApplyOptions {
  std::vector<std::string> files;
  std::string namespace_name;
};

// Returns the object as the server now has it.
absl::StatusOr<Json> ApplyOne(Session& session, Discovery& discovery, const ApplyOptions& options,
                              Json object) {
  ASSIGN_OR_RETURN(const RemoteResource resource,
                   discovery.FindKind(object["apiVersion"].text(), object["kind"].text()));
  Json& metadata = object.Slot("metadata");
  metadata.Take("managedFields");
  const std::string name = metadata["name"].text();
  const std::string own_namespace = metadata["namespace"].text();
  if (name.empty())
    return Failure("a {} has no metadata.name, or one that is not a string", resource.kind);
  if (resource.is_namespaced && !own_namespace.empty() &&
      !IsOneOf(options.namespace_name, {"", own_namespace})) {
    return Failure("{} is in the namespace {}, but -n says {}", Quoted(name), Quoted(own_namespace),
                   Quoted(options.namespace_name));
  }
  const std::string path = resource.Path(
      own_namespace.empty() ? session.Namespace(options.namespace_name) : own_namespace, name);
  const absl::StatusOr<Json> before = session.client->Call({.target = path});
  ASSIGN_OR_RETURN(Json after,
                   session.client->Call(
                       {"PATCH", path + "?fieldManager=muster&force=true&fieldValidation=Strict",
                        ToText(object), "application/apply-patch+yaml"}));
  const bool is_unchanged = before.ok() && (*before)["metadata"]["resourceVersion"] ==
                                               after["metadata"]["resourceVersion"];
  if (session.options.output.empty())
    fmt::print("{}/{} {}\n", resource.Label(), Printable(name),
               !before.ok()   ? "created"
               : is_unchanged ? "unchanged"
                              : "configured");
  return after;
}

absl::Status Apply(Session& session, const ApplyOptions& options) {
  // Everything is read before anything is sent, so a mistake in the last file changes nothing.
  ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifests(options.files));
  if (manifests.empty()) return Failure("no objects passed to apply");
  ASSIGN_OR_RETURN(const Json version, session.client->Call({.target = "/version"}));
  if (session.options.kubeconfig.empty() && !Has(version["gitVersion"].text(), "muster")) {
    return Failure(
        "$KUBECONFIG names a server that is not Muster; to write to it all the same, name it with "
        "--kubeconfig");
  }
  Discovery discovery(*session.client);
  Json::Array applied;
  for (Manifest& manifest : manifests) {
    absl::StatusOr<Json> object = ApplyOne(session, discovery, options, std::move(manifest.object));
    if (absl::IsUnavailable(object.status())) return object.status();
    object.ok() ? applied.push_back(*std::move(object))
                : PrintMessage(Concat(manifest.file, ": ", MessageOf(object.status())));
  }
  const size_t failed = manifests.size() - applied.size();
  session.PrintData(
      Json::Object({{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(applied)}}));
  return failed == 0 ? absl::OkStatus()
                     : Failure("{} of {} objects were not applied", failed, manifests.size());
}

}  // namespace

void AddApply(Command& program) {
  Command command = program.Add(
      "apply", "Send manifests to a server",
      {"muster apply -f guestbook.yaml", "helm template ./chart | muster apply -n demo -f -"});
  auto& options = command.Keep<ApplyOptions>();
  command.Asks([&](Session& session) { return Apply(session, options); });
  command
      .Texts("-f,--filename", "FILE", options.files,
             "YAML or JSON, a folder of them, or - for standard input")
      .Required();
  command.Text("-n,--namespace", "NAME", options.namespace_name, "For objects that name none");
}

}  // namespace muster
