#include "controller/minion/cloud/aws_profile.h"

#include <ini.h>

#include "controller/minion/cloud/cloud.h"
#include "store/base/files.h"

namespace muster {
namespace {

using Sections = std::map<std::string, std::map<std::string, std::string>>;

absl::StatusOr<Sections> ReadSections(const std::filesystem::path& path) {
  Sections sections;
  if (!Exists(path)) return sections;
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  const auto note = [](void* into, const char* section, const char* key, const char* value) {
    auto& values = (*static_cast<Sections*>(into))[std::string(Trim(section))];
    const auto [entry, is_new] = values.try_emplace(Lower(key), value);
    // An indented line belongs to the key above, which has no value of its own.
    const auto [inner_key, inner_value] = Cut(value, '=');
    if (!is_new && entry->second.empty())
      values[Concat(entry->first, ".", Trim(inner_key))] = Trim(inner_value);
    return 1;
  };
  ini_max_line = 16384;  // Session tokens are long.
  if (const int line = ini_parse_string(text.c_str(), note, &sections); line != 0)
    return Failure("{}, line {}: expected [PROFILE] or KEY = VALUE", path.string(), line);
  return sections;
}

}  // namespace

absl::StatusOr<AwsProfile> AwsProfile::Read() {
  ASSIGN_OR_RETURN(Sections credentials,
                   ReadSections(SettingsPath("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")));
  ASSIGN_OR_RETURN(Sections config, ReadSections(SettingsPath("AWS_CONFIG_FILE", ".aws/config")));
  AwsProfile profile{.name = FirstOf({Setting("AWS_PROFILE"), "default"})};
  profile.values = credentials[profile.name];
  profile.values.merge(config["profile " + profile.name]);
  if (profile.name == "default") {
    profile.values.merge(config["default"]);
  } else if (profile.values.empty()) {
    return Failure("AWS_PROFILE is {}, but there is no such profile", Quoted(profile.name));
  }
  profile.values.merge(config["services " + profile["services"]]);
  return profile;
}

std::string AwsProfile::operator[](const std::string& key) const {
  const auto found = values.find(key);
  return found != values.end() ? found->second : "";
}

}  // namespace muster
