// The virtual machines of an oVirt engine.
#include <set>

#include "controller/client/client.h"
#include "controller/minion/cloud/web_cloud.h"
#include "controller/minion/cloud/xml.h"

namespace muster {
namespace {

std::string IdOf(pugi::xml_node node) { return node.attribute("id").value(); }

int64_t BytesAt(pugi::xml_node node, const char* path) {
  return ParseInteger<int64_t>(TextAt(node, path)).value_or(0);
}

int64_t CpusOf(pugi::xml_node vm) {
  const pugi::xml_node topology = vm.child("cpu").child("topology");
  if (topology.empty()) return 0;
  int64_t cpus = 1;
  for (const char* level : {"sockets", "cores", "threads"})
    cpus *= std::clamp<int64_t>(CountOf(TextAt(topology, level)), 1, 1 << 16);
  return cpus;
}

void AddAddresses(pugi::xml_node reported_devices, Machine& machine) {
  for (const pugi::xml_node device : reported_devices.children("reported_device")) {
    for (const pugi::xml_node ip : device.child("ips").children("ip"))
      AddAddress(machine, "InternalIP", TextAt(ip, "address"));
  }
}

class Ovirt final : public WebCloud {
 public:
  Ovirt() : WebCloud(Setting("OVIRT_CAFILE")), url_(WithoutEndSlash(Setting("OVIRT_URL"))) {
    credentials_name_ = "OVIRT_USERNAME and OVIRT_PASSWORD";
  }

 private:
  // Unpaged, since oVirt's pages skip entries as machines come and go.
  absl::StatusOr<std::vector<Minion>> ListMachines() override {
    RETURN_IF_ERROR(KeepLoggedIn());
    is_filtered_ = false;
    absl::StatusOr<pugi::xml_document> vms = GetVms();
    if (absl::IsFailedPrecondition(vms.status())) {
      is_filtered_ = true;  // The only way for a user who is no administrator.
      vms = GetVms();
    }
    if (!vms.ok()) return vms.status();
    std::vector<Minion> minions;
    std::set<std::string> runs;
    for (const pugi::xml_node vm : vms->document_element().children("vm")) {
      if (IsOneOf(TextAt(vm, "status"), {"down", "suspended", "image_locked"})) continue;
      ASSIGN_OR_RETURN(minions.emplace_back(), Describe(vm));
      runs.insert(RunOf(vm));
    }
    std::erase_if(devices_, [&](const auto& entry) { return !runs.contains(entry.first); });
    return minions;
  }

  absl::StatusOr<pugi::xml_document> GetVms() {
    absl::StatusOr<pugi::xml_document> vms = Get("/vms?follow=reported_devices", "vms");
    has_addresses_ = vms.ok();
    return has_addresses_ ? std::move(vms) : Get("/vms", "vms");
  }

  absl::StatusOr<pugi::xml_document> Get(std::string_view path, std::string_view root) {
    WebRequest request{Concat(url_, path), {"Version: 4", "Accept: application/xml"}};
    if (is_filtered_) request.headers.emplace_back("Filter: true");
    return XmlOf(Call(request), root);
  }

  // What the user may not read, or the engine is too old to have, is an empty document.
  absl::StatusOr<pugi::xml_document> GetIfShown(std::string_view path, std::string_view root) {
    absl::StatusOr<pugi::xml_document> document = Get(path, root);
    if (absl::IsNotFound(document.status()) || absl::IsFailedPrecondition(document.status()))
      return pugi::xml_document();
    return document;
  }

  // Returns what an element that holds only an ID stands for.
  absl::StatusOr<pugi::xml_node> Follow(pugi::xml_node link, std::string_view collection) {
    if (link.empty()) return link;
    const std::string path = Concat("/", collection, "/", UrlEscape(IdOf(link)));
    if (!linked_.contains(path)) {
      ASSIGN_OR_RETURN(linked_[path], GetIfShown(path, link.name()));
    }
    return linked_[path].document_element();
  }

  absl::StatusOr<Minion> Describe(pugi::xml_node vm) {
    ASSIGN_OR_RETURN(const pugi::xml_node cluster, Follow(vm.child("cluster"), "clusters"));
    ASSIGN_OR_RETURN(const pugi::xml_node centre,
                     Follow(cluster.child("data_center"), "datacenters"));
    ASSIGN_OR_RETURN(const pugi::xml_node type, Follow(vm.child("instance_type"), "instancetypes"));
    Machine machine{.provider_id = "ovirt://" + IdOf(vm),
                    .is_running = IsOneOf(TextAt(vm, "status"), {"up", "migrating"}),
                    .region = std::string(TextAt(centre, "name")),
                    .zone = std::string(TextAt(cluster, "name")),
                    .type = std::string(TextAt(type, "name"))};
    const std::string path = "/vms/" + UrlEscape(IdOf(vm));
    if (!devices_.contains(RunOf(vm))) {
      ASSIGN_OR_RETURN(devices_[RunOf(vm)], ReadDevices(path));
    }
    machine.size = devices_[RunOf(vm)];
    machine.size.cpus = CpusOf(vm);
    machine.size.memory_bytes = BytesAt(vm, "memory");
    if (has_addresses_) {
      AddAddresses(vm.child("reported_devices"), machine);
    } else {
      ASSIGN_OR_RETURN(const auto devices,
                       GetIfShown(path + "/reporteddevices", "reported_devices"));
      AddAddresses(devices.document_element(), machine);
    }
    AddAddress(machine, "InternalDNS", TextAt(vm, "fqdn"));
    return NameMachine({TextAt(vm, "name"), IdOf(vm)}, std::move(machine));
  }

  // Devices cost three requests, so they are read once for each start of a machine.
  static std::string RunOf(pugi::xml_node vm) { return Concat(IdOf(vm), TextAt(vm, "start_time")); }

  absl::StatusOr<MachineSize> ReadDevices(const std::string& vm_path) {
    MachineSize size;
    ASSIGN_OR_RETURN(const auto disks,
                     GetIfShown(vm_path + "/diskattachments?follow=disk", "disk_attachments"));
    for (const pugi::xml_node attachment : disks.document_element()) {
      if (TextAt(attachment, "bootable") == "true")
        size.disk_bytes = BytesAt(attachment, "disk/provisioned_size");
    }
    ASSIGN_OR_RETURN(const auto shares,
                     GetIfShown(vm_path + "/mediateddevices", "vm_mediated_devices"));
    for (const pugi::xml_node share : shares.document_element()) {
      for (const pugi::xml_node property : share.child("spec_params")) {
        if (TextAt(property, "name") == "mdevType" &&
            TextAt(property, "value").starts_with("nvidia"))
          ++size.gpus;
      }
    }
    ASSIGN_OR_RETURN(const auto cards, GetIfShown(vm_path + "/hostdevices", "host_devices"));
    for (const pugi::xml_node card : cards.document_element()) {
      // A card's sound and USB functions are passed through with it.
      const std::string product = Lower(TextAt(card, "product/name"));
      if (Has(Lower(TextAt(card, "vendor/name")), "nvidia") && !Has(product, "audio") &&
          !Has(product, "usb"))
        ++size.gpus;
    }
    return size;
  }

  absl::StatusOr<Login> LogIn() override {
    const std::string form = Form({{"grant_type", "password"},
                                   {"scope", "ovirt-app-api"},
                                   {"username", Setting("OVIRT_USERNAME")},
                                   {"password", Conceal(Setting("OVIRT_PASSWORD"))}});
    ASSIGN_OR_RETURN(const Json reply,
                     SendForJson({OriginOf(url_) + "/ovirt-engine/sso/oauth/token",
                                  {"Accept: application/json"},
                                  form}));
    if (reply["access_token"].text().empty())
      return absl::UnauthenticatedError("the engine gave no token");
    return Login{{"Authorization: Bearer " + Conceal(reply["access_token"].text())}};
  }

  Complaint ReadComplaint(const std::string& body) const override {
    const Json login = ParseJson(body).value_or(Json());
    if (login["error"].is_string())
      return {FirstOf({login["error_description"].text(), login["error"].text()}), false, true};
    pugi::xml_document document;
    document.load_buffer(body.data(), body.size());
    return {FirstOf({TextAt(document, "fault/detail"), TextAt(document, "fault/reason")})};
  }

  const std::string url_;
  bool is_filtered_ = false;
  bool has_addresses_ = false;  // Whether the listing itself holds them.
  std::map<std::string, pugi::xml_document> linked_;
  std::map<std::string, MachineSize> devices_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cloud>> MakeOvirt(const CloudOptions& /*options*/) {
  for (const char* name : {"OVIRT_URL", "OVIRT_USERNAME", "OVIRT_PASSWORD"}) {
    if (Setting(name).empty()) return Failure("{} is not set", name);
  }
  return std::make_unique<Ovirt>();
}

}  // namespace muster
