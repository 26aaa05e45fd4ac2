#include <algorithm>

#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "controller/client/discovery.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

struct ApplyOptions {
  std::vector<std::string> files;
  std::string namespace_name;
};

struct Manifest {
  std::string file;
  Json object;
};

// A typed list, such as a PodList, need not say what its items are.
absl::Status AddObjects(const std::string& file, Json document, std::vector<Manifest>& manifests) {
  const std::string kind = document["kind"].text();
  if (kind.empty() || document["apiVersion"].text().empty())
    return Failure("{}: a document lacks `kind` or `apiVersion`", file);
  if (!kind.ends_with("List") || document.Find("items") == nullptr) {
    manifests.push_back({file, std::move(document)});
    return absl::OkStatus();
  }
  for (Json& item : document.Slot("items").mutable_items()) {
    if (item.is_object() && item["kind"].is_null() && item["apiVersion"].is_null()) {
      item.Slot("kind") = kind.substr(0, kind.rfind("List"));
      item.Slot("apiVersion") = document["apiVersion"];
    }
    RETURN_IF_ERROR(AddObjects(file, std::move(item), manifests));
  }
  return absl::OkStatus();
}

std::vector<std::string> FilesAt(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (IsOneOf(entry.path().extension().string(), {".json", ".yaml", ".yml"}))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// Everything is read before anything is sent, so a mistake in the last file changes nothing.
absl::StatusOr<std::vector<Manifest>> ReadManifests(const std::vector<std::string>& paths) {
  std::vector<Manifest> manifests;
  for (const std::string& path : paths) {
    for (const std::string& file : FilesAt(path)) {
      ASSIGN_OR_RETURN(const std::string text, ReadFile(file == "-" ? "/dev/stdin" : file));
      absl::StatusOr<Documents> parsed = ParseDocuments(text);
      if (!parsed.ok()) return Failure("{}: {}", file, MessageOf(parsed.status()));
      for (const std::string& complaint : parsed->complaints)
        PrintMessage(Concat("warning: ", file, ": ", complaint));
      for (Json& document : parsed->documents)
        RETURN_IF_ERROR(AddObjects(file, std::move(document), manifests));
    }
  }
  if (manifests.empty()) return Failure("no objects passed to apply");
  return manifests;
}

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
  ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifests(options.files));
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
