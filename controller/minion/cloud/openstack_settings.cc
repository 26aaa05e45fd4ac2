#include "controller/minion/cloud/openstack_settings.h"

#include <absl/strings/ascii.h>

#include "controller/minion/cloud/web_cloud.h"
#include "store/base/files.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

// Empty if there is none.
std::filesystem::path FindFile(const char* variable, std::string_view name) {
  if (!Setting(variable).empty()) return Setting(variable);
  for (const std::filesystem::path& folder :
       {std::filesystem::path("."), SettingsPath("XDG_CONFIG_HOME", ".config") / "openstack",
        std::filesystem::path("/etc/openstack")}) {
    if (Exists(folder / name)) return folder / name;
  }
  return {};
}

absl::Status AddFromFile(const std::filesystem::path& path, const std::string& name, Json& values) {
  if (path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  const absl::StatusOr<Json> file = ParseDocument(text);
  if (!file.ok()) return Within(path.string(), file.status());
  const Json& cloud = (*file)["clouds"][name];
  for (const Json* part : {&cloud, &cloud["auth"]}) {
    for (const auto& [key, value] : part->members()) values.Slot(key) = value;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OpenStackSettings> OpenStackSettings::Read() {
  OpenStackSettings settings;
  const std::string name = Setting("OS_CLOUD");
  if (name.empty()) return settings;
  const std::filesystem::path path = FindFile("OS_CLIENT_CONFIG_FILE", "clouds.yaml");
  RETURN_IF_ERROR(AddFromFile(path, name, settings.values_));
  if (settings.values_.is_null()) {
    return Failure("OS_CLOUD is {}, but {} has no such cloud", Quoted(name),
                   FirstOf({path.string(), "clouds.yaml, which is missing,"}));
  }
  RETURN_IF_ERROR(
      AddFromFile(FindFile("OS_CLIENT_SECURE_FILE", "secure.yaml"), name, settings.values_));
  settings.origin_ = Concat("the cloud ", Quoted(name), " of ", path.string());
  return settings;
}

std::string OpenStackSettings::operator[](std::string_view key) const {
  // With a file, the variables of another cloud may still be set, so only these may add to it.
  if (!values_.is_null() && (!values_[key].is_null() || !IsOneOf(key, {"password", "region_name"})))
    return TextOf(values_[key]);
  return Setting(absl::AsciiStrToUpper(Concat("OS_", key)).c_str());
}

// A user or a project: by its ID, or by its name within a domain.
Json OpenStackSettings::Naming(const std::string& thing, std::string_view name_key) const {
  const OpenStackSettings& get = *this;
  if (!get[thing + "_id"].empty()) return Json::Object({{"id", get[thing + "_id"]}});
  if (get[name_key].empty()) return {};
  const std::string domain_name = FirstOf({get[thing + "_domain_name"], get["domain_name"]});
  const std::string domain_id = get[thing + "_domain_id"];
  Json domain = domain_id.empty() && !domain_name.empty()
                    ? Json::Object({{"name", domain_name}})
                    : Json::Object({{"id", FirstOf({domain_id, get["domain_id"], "default"})}});
  return Json::Object({{"name", get[name_key]}, {"domain", std::move(domain)}});
}

absl::StatusOr<Json> OpenStackSettings::TokenRequest() const {
  const OpenStackSettings& get = *this;
  const auto lacking = [&](std::string_view key) {
    return Failure("there is no {} in {}", key, origin_);
  };
  if (get["auth_url"].empty()) return lacking("auth_url (OS_AUTH_URL)");
  Json request;
  Json& identity = request.Slot("auth").Slot("identity");
  if (!get["application_credential_id"].empty()) {
    // It has a scope of its own, and Keystone refuses another.
    identity.Slot("methods") = Json::Array{"application_credential"};
    identity.Slot("application_credential") =
        Json::Object({{"id", get["application_credential_id"]},
                      {"secret", get["application_credential_secret"]}});
    return request;
  }
  Json user = Naming("user", "username");
  Json project = Naming("project", "project_name");
  if (user.is_null()) return lacking("username (OS_USERNAME)");
  if (get["password"].empty()) return lacking("password (OS_PASSWORD)");
  if (project.is_null()) return lacking("project_name (OS_PROJECT_NAME)");
  user.Slot("password") = get["password"];
  identity.Slot("methods") = Json::Array{"password"};
  identity.Slot("password").Slot("user") = std::move(user);
  request.Slot("auth").Slot("scope").Slot("project") = std::move(project);
  return request;
}

}  // namespace muster
