// OpenStack: Keystone v3 and Nova.
#include <array>

#include "controller/client/client.h"
#include "controller/minion/cloud/openstack_settings.h"
#include "controller/minion/cloud/web_cloud.h"
#include "store/base/string_map.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

// The first owns up to servers that it cannot reach, and the second embeds their flavours.
constexpr std::array<std::string_view, 3> kVersions = {"2.69", "2.47", "2.1"};

// Only the marker is taken from the link, so that the token goes to no other host.
absl::StatusOr<std::string> NextMarker(const Json& links) {
  for (const Json& link : links.items()) {
    if (link["rel"].text() != "next") continue;
    for (std::string_view field : Split(Cut(link["href"].text(), '?').second, '&')) {
      if (ConsumePrefix(field, "marker=") && !field.empty()) return std::string(field);
    }
    return Outage("the link to the next page has no marker");
  }
  return "";
}

void AddAddresses(const Json& server, Machine& machine) {
  for (const auto& [network, addresses] : server["addresses"].members()) {
    for (const Json& address : addresses.items()) {
      const bool is_floating = address["OS-EXT-IPS:type"].text() == "floating";
      AddAddress(machine, is_floating ? "ExternalIP" : "InternalIP", address["addr"].text());
    }
  }
  AddAddress(machine, "ExternalIP", server["accessIPv4"].text());
}

class OpenStack final : public WebCloud {
 public:
  OpenStack(const OpenStackSettings& settings, std::vector<std::string> gpu_aliases)
      : WebCloud(settings["cacert"]), gpu_aliases_(std::move(gpu_aliases)) {}

 private:
  absl::StatusOr<std::vector<Minion>> ListMachines() override {
    ASSIGN_OR_RETURN(Json::Array servers, GetAll("servers", ""));
    RETURN_IF_ERROR(AddOverlooked(servers));
    std::vector<Minion> minions;
    std::vector<std::string> ids;
    for (const Json& server : servers) {
      if (server["name"].is_null())
        return Outage("the listing is partial: Nova cannot reach {}", Quoted(server["id"].text()));
      if (IsOneOf(server["status"].text(), {"SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED",
                                            "SHELVED_OFFLOADED", "SOFT_DELETED", "DELETED"}))
        continue;
      ASSIGN_OR_RETURN(minions.emplace_back(), Describe(server));
      ids.push_back(server["id"].text());
    }
    last_ids_ = std::move(ids);
    return minions;
  }

  // Nova may leave out the servers of a cell that is down, so only a 404 proves that one is gone.
  absl::Status AddOverlooked(Json::Array& servers) {
    StringSet listed;
    for (const Json& server : servers) listed.insert(server["id"].text());
    for (const std::string& id : last_ids_) {
      if (listed.contains(id)) continue;
      absl::StatusOr<Json> reply = Get("/servers/" + UrlEscape(id));
      if (absl::IsNotFound(reply.status())) continue;
      if (!reply.ok()) return Within("the listing may be partial", reply.status());
      servers.push_back(reply->Take("server"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Json> Get(std::string_view path) {
    RETURN_IF_ERROR(KeepLoggedIn());  // Which finds the URL.
    while (true) {
      absl::StatusOr<Json> reply = CallForJson(
          {Concat(url_, path), {Concat("OpenStack-API-Version: compute ", kVersions[version_])}});
      if (!absl::IsUnimplemented(reply.status()) || version_ + 1 == kVersions.size()) return reply;
      ++version_;
    }
  }

  absl::StatusOr<Json::Array> GetAll(const std::string& kind, std::string_view filter) {
    Json::Array all;
    RETURN_IF_ERROR(ForEachPage([&](const std::string& marker) -> absl::StatusOr<std::string> {
      std::string query(filter);
      if (!marker.empty()) query += Concat(query.empty() ? "?" : "&", "marker=", marker);
      ASSIGN_OR_RETURN(Json page, Get(Concat("/", kind, "/detail", query)));
      if (!page[kind].is_array()) return Outage("a reply has no {}", kind);
      std::ranges::move(page.Slot(kind).mutable_items(), std::back_inserter(all));
      return NextMarker(page[kind + "_links"]);
    }));
    return all;
  }

  absl::StatusOr<Minion> Describe(const Json& server) {
    ASSIGN_OR_RETURN(const Json flavour, FlavourOf(server["flavor"]));
    Machine machine{.provider_id = "openstack:///" + server["id"].text(),
                    .is_running = IsOneOf(server["status"].text(),
                                          {"ACTIVE", "MIGRATING", "PASSWORD", "VERIFY_RESIZE"}),
                    .region = region_,
                    .zone = server["OS-EXT-AZ:availability_zone"].text(),
                    .type = FirstOf({flavour["original_name"].text(), flavour["name"].text()}),
                    .network_factor = TextOf(flavour["rxtx_factor"]),
                    .size = {.cpus = NumberOf(flavour["vcpus"]),
                             .memory_bytes = NumberOf(flavour["ram"]) * kMebibyte,
                             .disk_bytes = NumberOf(flavour["disk"]) * kGibibyte,
                             .gpus = CountGpus(flavour["extra_specs"])},
                    .swap_bytes = NumberOf(flavour["swap"]) * kMebibyte};
    AddAddresses(server, machine);
    return NameMachine({server["name"].text(), server["id"].text()}, std::move(machine));
  }

  // What the server embeds, over the catalogue's entry, which alone has the network factor.
  absl::StatusOr<Json> FlavourOf(const Json& embedded) {
    const bool has_id = !embedded["id"].is_null();
    const std::string key = TextOf(embedded[has_id ? "id" : "original_name"]);
    if (!flavours_.contains(key)) {
      ASSIGN_OR_RETURN(flavours_[key], LookUpFlavour(has_id, key));
    }
    Json flavour = flavours_[key];
    for (const auto& [name, value] : embedded.members()) flavour.Slot(name) = value;
    return flavour;
  }

  // Null if the flavour is deleted or hidden.
  absl::StatusOr<Json> LookUpFlavour(bool is_id, const std::string& key) {
    const auto or_null = [](const absl::Status& status) -> absl::StatusOr<Json> {
      if (absl::IsUnavailable(status)) return status;
      return Json();
    };
    if (is_id) {
      absl::StatusOr<Json> reply = Get("/flavors/" + UrlEscape(key));
      if (!reply.ok()) return or_null(reply.status());
      absl::StatusOr<Json> specs = Get(Concat("/flavors/", UrlEscape(key), "/os-extra_specs"));
      if (absl::IsUnavailable(specs.status())) return specs.status();
      if (specs.ok()) reply->Slot("flavor").Slot("extra_specs") = specs->Take("extra_specs");
      return reply->Take("flavor");
    }
    const absl::StatusOr<Json::Array> catalogue = GetAll("flavors", "?is_public=None");
    if (!catalogue.ok()) return or_null(catalogue.status());
    for (const Json& flavour : *catalogue) {
      if (flavour["name"].text() == key) return flavour;
    }
    return Json();
  }

  int64_t CountGpus(const Json& specs) const {
    int64_t gpus = NumberOf(specs["resources:VGPU"]);
    for (const std::string_view entry : Split(specs["pci_passthrough:alias"].text(), ',')) {
      const auto [alias, count] = Cut(entry, ':');
      if (Contains(gpu_aliases_, Trim(alias))) gpus += CountOf(count);
    }
    return gpus;
  }

  absl::StatusOr<Login> LogIn() override {
    ASSIGN_OR_RETURN(const OpenStackSettings settings, OpenStackSettings::Read());
    credentials_name_ = settings.origin();
    Conceal(settings["password"]);
    Conceal(settings["application_credential_secret"]);
    ASSIGN_OR_RETURN(const Json request, settings.TokenRequest());
    const std::string base = WithoutEndSlash(settings["auth_url"]);
    absl::StatusOr<WebReply> reply =
        Send({Concat(base, base.ends_with("/v3") ? "" : "/v3", "/auth/tokens"),
              {"Content-Type: application/json"},
              ToText(request)});
    ASSIGN_OR_RETURN(const Json body, JsonOf(reply));
    RETURN_IF_ERROR(FindNova(settings, body["token"]["catalog"]));
    return Login{.headers = {"X-Auth-Token: " + Conceal(reply->headers["x-subject-token"])},
                 .life = TimeUntil(body["token"]["expires_at"].text())};
  }

  absl::Status FindNova(const OpenStackSettings& settings, const Json& catalogue) {
    const std::string interface = FirstOf({settings["interface"], "public"});
    std::map<std::string, std::string> urls;  // By region.
    std::vector<std::string> regions;
    for (const Json& service : catalogue.items()) {
      if (service["type"].text() != "compute") continue;
      for (const Json& endpoint : service["endpoints"].items()) {
        if (endpoint["interface"].text() != Cut(interface, 'U').first) continue;  // Or "publicURL".
        regions.push_back(FirstOf({endpoint["region_id"].text(), endpoint["region"].text()}));
        urls[regions.back()] = endpoint["url"].text();
      }
    }
    region_ = FirstOf({settings["region_name"], urls.size() == 1 ? regions[0] : ""});
    url_ = WithoutEndSlash(FirstOf({settings["compute_endpoint_override"], urls[region_]}));
    if (!url_.empty()) return absl::OkStatus();
    return Failure("the region {} has no {} compute service; set OS_REGION_NAME to one of [{}]",
                   Quoted(region_), interface, Printable(Join(regions, ", ")));
  }

  // The one key at the top is named after the error.
  Complaint ReadComplaint(const std::string& body) const override {
    const Json reply = ParseJson(body).value_or(Json());
    return {reply.members().empty() ? "" : reply.members()[0].value["message"].text()};
  }

  const std::vector<std::string> gpu_aliases_;
  std::string region_;
  std::string url_;
  size_t version_ = 0;
  std::vector<std::string> last_ids_;
  std::map<std::string, Json> flavours_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cloud>> MakeOpenStack(const CloudOptions& options) {
  ASSIGN_OR_RETURN(const OpenStackSettings settings, OpenStackSettings::Read());
  return std::make_unique<OpenStack>(settings, options.openstack_gpu_aliases);
}

}  // namespace muster
