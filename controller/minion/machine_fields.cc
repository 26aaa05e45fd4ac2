#include "controller/minion/machine_fields.h"

#include <absl/strings/ascii.h>

#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"
#include "store/value/names.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

// Operators name their zones and flavours freely.
std::string AsLabelValue(const std::string& text) {
  constexpr size_t kMaxBytes = 63;
  if (CheckLabelValue(text).empty()) return text;
  std::string value;
  for (const char c : text.substr(0, kMaxBytes)) {
    if (absl::ascii_isalnum(c)) {
      value += c;
    } else if (!value.empty()) {
      value += c == '.' || c == '_' ? c : '-';
    }
  }
  return value.erase(value.find_last_not_of("-._") + 1);
}

bool Fill(std::string& field, const std::string& value) {
  if (value.empty() || field == value) return false;
  field = value;
  return true;
}

}  // namespace

bool SetIdentity(corev1::Node& node, const Machine& machine) {
  bool is_changed = Fill(*node.mutable_spec()->mutable_provider_id(), machine.provider_id);
  for (const auto& [key, text] : {std::pair<std::string_view, const std::string*>(
                                      "topology.kubernetes.io/region", &machine.region),
                                  {kZoneLabel, &machine.zone},
                                  {"node.kubernetes.io/instance-type", &machine.type},
                                  {"muster/network-factor", &machine.network_factor}}) {
    if (const std::string value = AsLabelValue(*text); !value.empty())
      is_changed |= Fill(Slot(node.mutable_metadata()->mutable_labels(), key), value);
  }
  return is_changed;
}

bool SetParticulars(corev1::Node& node, const Machine& machine) {
  corev1::NodeStatus& status = *node.mutable_status();
  corev1::NodeSystemInfo& system = *status.mutable_node_info();
  bool is_changed = Fill(*system.mutable_machine_id(), machine.machine_id);
  is_changed |= Fill(*system.mutable_boot_id(), machine.boot_id);
  if (system.swap().capacity() != machine.swap_bytes) {
    system.mutable_swap()->set_capacity(machine.swap_bytes);
    is_changed = true;
  }

  std::vector<Machine::Address> addresses = machine.addresses;
  addresses.push_back({"Hostname", node.metadata().name()});
  // A simulated node is given one, which must not be taken away at each refresh.
  const std::string internal = "InternalIP";
  if (const auto* given = FindBy(status.addresses(), &corev1::NodeAddress::type, internal);
      given != nullptr && std::ranges::count(addresses, internal, &Machine::Address::type) == 0)
    addresses.push_back({internal, given->address()});
  const auto is_same = [](const corev1::NodeAddress& stored, const Machine::Address& address) {
    return stored.type() == address.type && stored.address() == address.text;
  };
  if (std::ranges::equal(status.addresses(), addresses, is_same)) return is_changed;
  status.clear_addresses();
  for (const auto& [type, text] : addresses) {
    corev1::NodeAddress& address = *status.add_addresses();
    address.set_type(type);
    address.set_address(text);
  }
  return true;
}

}  // namespace muster
