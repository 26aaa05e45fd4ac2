// Google Compute Engine.
#include <re2/re2.h>

#include "controller/client/client.h"
#include "controller/minion/cloud/gce_assertion.h"
#include "controller/minion/cloud/web_cloud.h"
#include "store/base/files.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

std::string LastSegment(const Json& url) { return url.text().substr(url.text().rfind('/') + 1); }

// Empty if there is none.
std::filesystem::path CredentialsPath() {
  const std::filesystem::path usual =
      SettingsPath("CLOUDSDK_CONFIG", ".config/gcloud") / "application_default_credentials.json";
  return FirstOf({Setting("GOOGLE_APPLICATION_CREDENTIALS"), Exists(usual) ? usual.string() : ""});
}

absl::StatusOr<Json> ReadCredentials(const std::filesystem::path& path) {
  if (path.empty()) return Json();
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  Json file = ParseJson(text).value_or(Json());  // The parser's message might quote the key.
  if (!file.is_object()) return Failure("{} is not a JSON object in UTF-8", path.string());
  if (!IsOneOf(file["type"].text(), {"service_account", "authorized_user"})) {
    return Failure("{} has the type {}; Muster takes service_account and authorized_user",
                   path.string(), Quoted(file["type"].text()));
  }
  return file;
}

int64_t CountGpus(const Json& accelerators, std::string_view type_key, std::string_view count_key) {
  int64_t gpus = 0;
  for (const Json& accelerator : accelerators.items()) {
    if (LastSegment(accelerator[type_key]).starts_with("nvidia"))
      gpus += NumberOf(accelerator[count_key]);
  }
  return gpus;
}

// An instance may differ from its type.
MachineSize Adjusted(MachineSize size, const Json& instance) {
  const Json& features = instance["advancedMachineFeatures"];
  const int64_t threads = NumberOf(features["threadsPerCore"]) == 1 ? 1 : 2;
  if (const int64_t cores = NumberOf(features["visibleCoreCount"]); cores > 0) {
    size.cpus = std::min(size.cpus, cores * threads);
  } else if (threads == 1) {
    size.cpus = (size.cpus + 1) / 2;
  }
  if (!instance["guestAccelerators"].items().empty())
    size.gpus = CountGpus(instance["guestAccelerators"], "acceleratorType", "acceleratorCount");
  for (const Json& disk : instance["disks"].items()) {
    if (disk["boot"].boolean()) size.disk_bytes = NumberOf(disk["diskSizeGb"]) * kGibibyte;
  }
  return size;
}

class Gce final : public WebCloud {
 public:
  Gce(bool uses_metadata_service, std::string project)
      : WebCloud(Setting("CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE")),
        uses_metadata_service_(uses_metadata_service),
        project_(std::move(project)),
        url_(Concat(WithoutEndSlash(FirstOf({Setting("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"),
                                             "https://compute.googleapis.com/compute/v1"})),
                    "/projects/", UrlEscape(project_))) {}

 private:
  absl::StatusOr<std::vector<Minion>> ListMachines() override {
    std::vector<Minion> minions;
    const absl::Status status =
        ForEachPage([&](const std::string& token) { return ReadPage(token, minions); });
    if (!status.ok()) return Within(Concat("the project ", Quoted(project_)), status);
    return minions;
  }

  absl::StatusOr<std::string> ReadPage(const std::string& token, std::vector<Minion>& minions) {
    const std::string query =
        Form({{"maxResults", "500"}, {"returnPartialSuccess", "true"}, {"pageToken", token}});
    ASSIGN_OR_RETURN(const Json page, CallForJson({Concat(url_, "/aggregated/instances?", query)}));
    const auto is_partial = [](const Json& part) {
      return IsOneOf(part["warning"]["code"].text(), {"UNREACHABLE", "PARTIAL_SUCCESS"});
    };
    if (is_partial(page) || !page["unreachables"].items().empty())
      return Outage("the listing is partial, without {}", ToText(page["unreachables"]));
    for (const auto& [scope, part] : page["items"].members()) {
      if (is_partial(part)) return Outage("the listing is partial, without {}", Quoted(scope));
      for (const Json& instance : part["instances"].items()) {
        if (IsOneOf(instance["status"].text(), {"STOPPING", "STOPPED", "SUSPENDING", "SUSPENDED",
                                                "DEPROVISIONING", "TERMINATED"}))
          continue;
        ASSIGN_OR_RETURN(minions.emplace_back(), Describe(instance));
      }
    }
    return page["nextPageToken"].text();
  }

  absl::StatusOr<Minion> Describe(const Json& instance) {
    const std::string& name = instance["name"].text();
    const std::string zone = LastSegment(instance["zone"]);
    Machine machine{.provider_id = Concat("gce://", project_, "/", zone, "/", name),
                    .is_running = instance["status"].text() == "RUNNING",
                    .region = zone.substr(0, zone.rfind('-')),
                    .zone = zone,
                    .type = LastSegment(instance["machineType"])};
    for (const Json& interface : instance["networkInterfaces"].items()) {
      AddAddress(machine, "InternalIP", interface["networkIP"].text());
      AddAddress(machine, "InternalIP", interface["ipv6Address"].text());
      for (const Json& access : interface["accessConfigs"].items())
        AddAddress(machine, "ExternalIP", access["natIP"].text());
    }
    ASSIGN_OR_RETURN(const MachineSize size, SizeOf(zone, machine.type));
    machine.size = Adjusted(size, instance);
    return NameMachine({name}, std::move(machine));
  }

  absl::StatusOr<MachineSize> SizeOf(const std::string& zone, const std::string& type) {
    if (const auto known = sizes_.find(type); known != sizes_.end()) return known->second;
    const absl::StatusOr<Json> entry =
        CallForJson({Concat(url_, "/zones/", UrlEscape(zone), "/machineTypes/", UrlEscape(type))});
    if (entry.ok()) {
      return sizes_[type] = {.cpus = NumberOf((*entry)["guestCpus"]),
                             .memory_bytes = NumberOf((*entry)["memoryMb"]) * kMebibyte,
                             .gpus = CountGpus((*entry)["accelerators"], "guestAcceleratorType",
                                               "guestAcceleratorCount")};
    }
    // A custom type spells its size. Those that share a core have a word for their two cpus.
    std::string cpus;
    std::string mebibytes;
    if (!absl::IsUnavailable(entry.status()) &&
        RE2::FullMatch(type, R"((?:\w+-)?custom-(\w+)-(\d+)(?:-ext)?)", &cpus, &mebibytes))
      return sizes_[type] = {CountOf(cpus) > 0 ? CountOf(cpus) : 2, CountOf(mebibytes) * kMebibyte};
    if (absl::IsNotFound(entry.status())) return sizes_[type];
    return entry.status();
  }

  absl::StatusOr<Login> LogIn() override {
    if (const std::string token = Setting("CLOUDSDK_AUTH_ACCESS_TOKEN"); !token.empty()) {
      credentials_name_ = "CLOUDSDK_AUTH_ACCESS_TOKEN";
      return Login{{"Authorization: Bearer " + Conceal(token)}};
    }
    const std::filesystem::path path = CredentialsPath();
    credentials_name_ = FirstOf({path.string(), "the metadata service"});
    ASSIGN_OR_RETURN(const Json file, ReadCredentials(path));
    ASSIGN_OR_RETURN(const WebRequest request, TokenRequest(file));
    ASSIGN_OR_RETURN(const Json reply, SendForJson(request));
    Login login{.headers = {"Authorization: Bearer " + Conceal(reply["access_token"].text())},
                .life = std::chrono::seconds(NumberOf(reply["expires_in"]))};
    if (!file["quota_project_id"].text().empty())
      login.headers.push_back("x-goog-user-project: " + file["quota_project_id"].text());
    return login;
  }

  absl::StatusOr<WebRequest> TokenRequest(const Json& file) {
    if (file.is_null()) {
      if (!uses_metadata_service_) {
        return Failure(
            "there are no credentials: set GOOGLE_APPLICATION_CREDENTIALS, or allow "
            "--cloud-metadata-credentials");
      }
      return WebRequest{
          .url =
              Concat("http://", FirstOf({Setting("GCE_METADATA_HOST"), "metadata.google.internal"}),
                     "/computeMetadata/v1/instance/service-accounts/default/token"),
          .headers = {"Metadata-Flavor: Google"},
          .avoids_proxy = true};
    }
    WebRequest request{FirstOf({file["token_uri"].text(), kGoogleTokenUrl})};
    if (file["type"].text() == "authorized_user") {
      request.body = Form({{"grant_type", "refresh_token"},
                           {"client_id", file["client_id"].text()},
                           {"client_secret", Conceal(file["client_secret"].text())},
                           {"refresh_token", Conceal(file["refresh_token"].text())}});
      return request;
    }
    const absl::StatusOr<std::string> assertion = SignAssertion(file);
    if (!assertion.ok()) return Within(credentials_name_, assertion.status());
    request.body = Form({{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                         {"assertion", Conceal(*assertion)}});
    return request;
  }

  Complaint ReadComplaint(const std::string& body) const override {
    const Json reply = ParseJson(body).value_or(Json());
    const Json& error = reply["error"];
    if (error.is_string())  // From the token service.
      return {Concat(error.text(), ": ", reply["error_description"].text()), false, true};
    return {error["message"].text(),
            std::ranges::any_of(error["errors"].items(), [](const Json& one) {
              return IsOneOf(one["reason"].text(), {"rateLimitExceeded", "userRateLimitExceeded"});
            })};
  }

  const bool uses_metadata_service_;
  const std::string project_;
  const std::string url_;
  std::map<std::string, MachineSize> sizes_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cloud>> MakeGce(const CloudOptions& options) {
  std::string project = FirstOf({Setting("GOOGLE_CLOUD_PROJECT"), Setting("GCLOUD_PROJECT"),
                                 Setting("CLOUDSDK_CORE_PROJECT")});
  if (project.empty()) {
    ASSIGN_OR_RETURN(const Json file, ReadCredentials(CredentialsPath()));
    project = file["project_id"].text();
  }
  if (project.empty()) return Failure("there is no project: set GOOGLE_CLOUD_PROJECT");
  return std::make_unique<Gce>(options.uses_metadata_service, project);
}

}  // namespace muster
