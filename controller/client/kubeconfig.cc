#include "controller/client/kubeconfig.h"

#include "controller/client/exec_plugin.h"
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
      if (!bytes) return Failure("{}-data is not base64", name);
      return *std::move(bytes);
    }
    return values[name].text().empty() ? std::string()
                                       : ReadFile(path.parent_path() / values[name].text());
  }

  std::filesystem::path path;
  Json values;
};

// As kubectl does, it passes over a file that is empty, or missing while another is there.
absl::StatusOr<std::vector<File>> ReadFiles(const std::vector<std::filesystem::path>& paths) {
  std::vector<File> files;
  absl::Status missing = Failure("no kubeconfig is named");
  for (const std::filesystem::path& path : paths) {
    const absl::StatusOr<std::string> text = ReadFile(path);
    if (std::error_code error; !text.ok() && !std::filesystem::exists(path, error) && !error) {
      missing = text.status();
      continue;
    }
    RETURN_IF_ERROR(text.status());
    absl::StatusOr<Documents> parsed = ParseDocuments(*text);
    if (!parsed.ok()) return Failure("{}: {}", path.string(), MessageOf(parsed.status()));
    files.push_back({std::filesystem::absolute(path),
                     parsed->documents.empty() ? Json() : std::move(parsed->documents.front())});
  }
  if (files.empty()) return missing;
  return files;
}

std::string NamesOf(const std::vector<File>& files, std::string_view kind) {
  std::vector<std::string> names;
  for (const File& file : files) {
    for (const Json& entry : file.content[Concat(kind, "s")].items())
      names.push_back(Quoted(entry["name"].text()));
  }
  return names.empty() ? "none" : Join(names, ", ");
}

absl::StatusOr<Section> FindSection(const std::vector<File>& files, std::string_view kind,
                                    const std::string& name) {
  for (const File& file : files) {
    for (const Json& entry : file.content[Concat(kind, "s")].items()) {
      if (entry["name"].text() == name) return Section{file.path, entry[kind]};
    }
  }
  return Failure("the kubeconfig {} has no {} {}; it has {}", files.front().path.string(), kind,
                 Quoted(name), NamesOf(files, kind));
}

absl::Status ReadCluster(const Section& cluster, Endpoint& endpoint) {
  std::string& url = endpoint.url = Trim(cluster.values["server"].text());
  if (url.empty()) return Failure("the cluster has no server");
  if (!Has(url, "://")) url = "https://" + url;
  if (Has(Cut(url.substr(url.find("://") + 3), '/').first, "@"))
    return Failure("muster does not support a user and password in the server's URL");
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    return Failure("the server's URL must start with https:// or http://");
  while (url.ends_with('/')) url.pop_back();
  endpoint.skips_verification = cluster.values["insecure-skip-tls-verify"].boolean();
  endpoint.server_name = cluster.values["tls-server-name"].text();
  endpoint.proxy_url = cluster.values["proxy-url"].text();
  if (!endpoint.proxy_url.empty() &&
      !IsOneOf(Cut(endpoint.proxy_url, ':').first, {"http", "https", "socks5"}))
    return Failure("proxy-url must start with http://, https:// or socks5://");
  ASSIGN_OR_RETURN(endpoint.authority, cluster.Load("certificate-authority"));
  return absl::OkStatus();
}

// A projected token is replaced in its file well before it expires.
LoginCache::Fetch TokenFile(const Section& user) {
  return [user](const std::stop_token& /*stop*/) -> absl::StatusOr<Login> {
    ASSIGN_OR_RETURN(const std::string token,
                     ReadTextFile(user.path.parent_path() / user.values["tokenFile"].text()));
    return Login{.token = std::string(Trim(token)), .expires = WallNow() + std::chrono::minutes(1)};
  };
}

Json DescribeToPlugin(const Section& cluster, const Endpoint& endpoint) {
  Json described = cluster.values;
  described.Take("certificate-authority");
  if (!endpoint.authority.empty())
    described.Slot("certificate-authority-data") = ToBase64(endpoint.authority);
  const Json extensions = described.Take("extensions");
  for (const Json& each : extensions.items()) {
    if (each["name"].text() == "client.authentication.k8s.io/exec")
      described.Slot("config") = each["extension"];
  }
  return described;
}

absl::Status ReadImpersonation(const Section& user, Endpoint& endpoint) {
  const auto add = [&](std::string_view header, const Json& value) {
    if (!value.text().empty())
      endpoint.impersonation.push_back(
          Concat("Impersonate-", header, ": ", Printable(value.text())));
  };
  add("User", user.values["as"]);
  add("Uid", user.values["as-uid"]);
  for (const Json& group : user.values["as-groups"].items()) add("Group", group);
  if (user.values["as-user-extra"].members().empty()) return absl::OkStatus();
  return Failure("muster does not support as-user-extra");
}

absl::Status ReadUser(const Section& user, const Section& cluster, Endpoint& endpoint) {
  if (!user.values["auth-provider"].is_null())
    return Failure("muster does not support auth-provider; use the provider's exec plugin");
  if (!user.values["password"].text().empty())
    return Failure("muster does not support a username and password; use a token or a certificate");
  endpoint.token = Trim(user.values["token"].text());
  RETURN_IF_ERROR(CheckBearerToken(endpoint.token));
  ASSIGN_OR_RETURN(endpoint.certificate, user.Load("client-certificate"));
  ASSIGN_OR_RETURN(endpoint.key, user.Load("client-key"));
  if (!user.values["tokenFile"].text().empty()) {
    endpoint.logins = std::make_shared<LoginCache>(TokenFile(user));
  } else if (const Json& exec = user.values["exec"];
             !exec.is_null() && endpoint.token.empty() && endpoint.key.empty()) {
    ASSIGN_OR_RETURN(LoginCache::Fetch plugin, ExecPlugin(exec, user.path.parent_path(),
                                                          DescribeToPlugin(cluster, endpoint)));
    endpoint.logins = std::make_shared<LoginCache>(std::move(plugin));
  }
  return ReadImpersonation(user, endpoint);
}

}  // namespace

absl::StatusOr<Endpoint> LoadKubeconfig(const std::vector<std::filesystem::path>& paths,
                                        std::string context) {
  ASSIGN_OR_RETURN(const std::vector<File> files, ReadFiles(paths));
  for (const File& file : files) {
    if (context.empty()) context = file.content["current-context"].text();
  }
  if (context.empty())
    return Failure("the kubeconfig {} has no current-context; give --context (it has {})",
                   files.front().path.string(), NamesOf(files, "context"));
  ASSIGN_OR_RETURN(const Section chosen, FindSection(files, "context", context));
  ASSIGN_OR_RETURN(const Section cluster,
                   FindSection(files, "cluster", chosen.values["cluster"].text()));
  Endpoint endpoint{.namespace_name = chosen.values["namespace"].text()};
  RETURN_IF_ERROR(Within(cluster.path.string(), ReadCluster(cluster, endpoint)));
  // As with kubectl, credentials are never sent in the clear.
  const std::string& user_name = chosen.values["user"].text();
  if (user_name.empty() || endpoint.url.starts_with("http://")) return endpoint;
  ASSIGN_OR_RETURN(const Section user, FindSection(files, "user", user_name));
  RETURN_IF_ERROR(Within(user.path.string(), ReadUser(user, cluster, endpoint)));
  return endpoint;
}

std::vector<std::filesystem::path> KubeconfigPaths(const std::string& given) {
  if (!given.empty()) return {given};
  const std::vector<std::string_view> listed = Split(Environment("KUBECONFIG"), ':');
  if (!listed.empty()) return {listed.begin(), listed.end()};
  return {std::filesystem::path(Environment("HOME")) / ".kube/config"};
}

}  // namespace muster
