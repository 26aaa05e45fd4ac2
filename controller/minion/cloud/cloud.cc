#include "controller/minion/cloud/cloud.h"

#include <absl/strings/ascii.h>

#include "store/base/files.h"
#include "store/value/ip.h"
#include "store/value/names.h"

namespace muster {

Minion NameMachine(std::initializer_list<std::string_view> names, Machine machine) {
  Minion minion{.machine = std::make_shared<const Machine>(std::move(machine))};
  for (const std::string_view name : names) {
    // As clouds make host names: "Web_1" is web-1.
    minion.name = Lower(Trim(name));
    std::ranges::replace_if(
        minion.name, [](char c) { return !absl::ascii_isalnum(c) && c != '.'; }, '-');
    if (CheckDnsSubdomain(minion.name).empty()) break;
  }
  return minion;
}

void AddAddress(Machine& machine, std::string_view type, std::string_view text) {
  if (text.empty() || (type.ends_with("IP") && IpVersion(text) == 0)) return;
  if (text == "::1" || text.starts_with("127.") || text.starts_with("fe80:")) return;
  if (std::ranges::count(machine.addresses, text, &Machine::Address::text) == 0)
    machine.addresses.push_back({std::string(type), std::string(text)});
}

int64_t CountOf(std::string_view text) {
  return std::max(ParseInteger<int32_t>(Trim(text)).value_or(0), 0);
}

std::string FirstOf(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    if (!text.empty()) return std::string(text);
  }
  return "";
}

std::string Setting(const char* name) { return std::string(Trim(Environment(name))); }

std::filesystem::path SettingsPath(const char* variable, std::string_view under_home) {
  return FirstOf({Setting(variable), Concat(Environment("HOME"), "/", under_home)});
}

bool Exists(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::exists(path, unknown);
}

}  // namespace muster
