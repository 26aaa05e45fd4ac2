#include "controller/client/kubeconfig.h"

#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

struct File {
  std::filesystem::path path;
  Json content;
};

// A cluster, user or context, with the file that its paths are relative to.
struct Section {
  // A value is given inline as base64, or in a file of its own.
  absl::StatusOr<std::string> Load(std::string_view name) const {
    if (const std::string& data = values[Concat(name, "-data")].text(); !data.empty()) {
      std::optional<std::string> bytes = FromBase64(data);
      if (!bytes) return Failure("{}: {}-data is not base64", path.string(), name);
      return *std::move(bytes);
    }
    return values[name].text().empty() ? std::string()
                                       : ReadFile(path.parent_path() / values[name].text());
  }

  std::filesystem::path path;
  Json values;
};

absl::StatusOr<Section> FindSection(const std::vector<File>& files, std::string_view kind,
                                    const std::string& name) {
  for (const File& file : files) {
    for (const Json& entry : file.content[Concat(kind, "s")].items()) {
      if (entry["name"].text() == name) return Section{file.path, entry[kind]};
    }
  }
  return Failure("the kubeconfig {} has no {} {}", files.front().path.string(), kind, Quoted(name));
}

}  // namespace

absl::StatusOr<Endpoint> LoadKubeconfig(const std::vector<std::filesystem::path>& paths) {
  std::vector<File> files;
  std::string current;
  for (const std::filesystem::path& path : paths) {
    const absl::StatusOr<std::string> text = ReadFile(path);
    if (!text.ok() && (!files.empty() || &path != &paths.back())) continue;  // As kubectl does.
    RETURN_IF_ERROR(text.status());
    absl::StatusOr<Json> content = ParseDocument(*text);
    if (!content.ok()) return Failure("{}: {}", path.string(), MessageOf(content.status()));
    if (current.empty()) current = (*content)["current-context"].text();
    files.push_back({path, *std::move(content)});
  }
  if (current.empty()) return Failure("the kubeconfig has no current-context");
  ASSIGN_OR_RETURN(const Section context, FindSection(files, "context", current));
  ASSIGN_OR_RETURN(const Section cluster,
                   FindSection(files, "cluster", context.values["cluster"].text()));
  const Section user =
      FindSection(files, "user", context.values["user"].text()).value_or(Section());
  for (const std::string_view method : {"exec", "auth-provider", "as"}) {
    if (!user.values[method].is_null())
      return Failure("{}: muster does not support a user with `{}`", user.path.string(), method);
  }

  Endpoint endpoint{.url = cluster.values["server"].text(),
                    .skips_verification = cluster.values["insecure-skip-tls-verify"].boolean(),
                    .token = user.values["token"].text()};
  while (endpoint.url.ends_with('/')) endpoint.url.pop_back();
  ASSIGN_OR_RETURN(endpoint.authority, cluster.Load("certificate-authority"));
  ASSIGN_OR_RETURN(endpoint.certificate, user.Load("client-certificate"));
  ASSIGN_OR_RETURN(endpoint.key, user.Load("client-key"));
  ASSIGN_OR_RETURN(const std::string token_from_file, user.Load("tokenFile"));
  if (!token_from_file.empty()) endpoint.token = Trim(token_from_file);
  if (Printable(endpoint.token) != endpoint.token)
    return Failure("{}: the token has control characters", user.path.string());
  endpoint.namespace_name = context.values["namespace"].text();
  return endpoint;
}

}  // namespace muster
