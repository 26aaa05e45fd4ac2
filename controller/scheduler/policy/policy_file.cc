#include "controller/scheduler/policy/policy_file.h"

#include <map>

#include "controller/scheduler/policy/plugin_args.h"
#include "controller/scheduler/policy/plugin_sets.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

constexpr std::string_view kKind = "KubeSchedulerConfiguration";

struct Reading {
  Policy policy;
  std::string canonical;
};

// How kube-scheduler runs as a process. None of it matters here, but a slip is still pointed out.
void CheckProcessSettings(const Setting& config) {
  config["parallelism"].Integer(1, 1);
  config["percentageOfNodesToScore"].Integer(0, 0, 100);
  if (config["podInitialBackoffSeconds"].Integer(1, 1) >
      config["podMaxBackoffSeconds"].Integer(10, 1))
    config["podMaxBackoffSeconds"].Refuse("must be at least podInitialBackoffSeconds");
  for (const char* name : {"enableProfiling", "enableContentionProfiling", "delayCacheUntilActive"})
    config[name].Boolean();

  const Setting election = config["leaderElection"];
  election.AllowOnly({"leaderElect", "leaseDuration", "renewDeadline", "retryPeriod",
                      "resourceLock", "resourceName", "resourceNamespace"});
  election["leaderElect"].Boolean();
  for (const char* name : {"leaseDuration", "renewDeadline", "retryPeriod"})
    election[name].CheckDuration();
  const Setting client = config["clientConnection"];
  client.AllowOnly({"kubeconfig", "acceptContentTypes", "contentType", "qps", "burst"});
  client["burst"].Integer(0, 0);
}

Json ReadProfile(const Setting& entry, bool is_alone, Profile& profile) {
  entry.AllowOnly({"schedulerName", "plugins", "pluginConfig", "percentageOfNodesToScore"});
  entry["percentageOfNodesToScore"].Integer(0, 0, 100);
  if (!is_alone || entry["schedulerName"].is_given())
    profile.scheduler_name = entry["schedulerName"].RequiredText();
  Json kept = Json::Object({{"schedulerName", profile.scheduler_name}});
  if (Json plugins = ReadPluginSets(entry["plugins"], profile); !plugins.is_null())
    kept.Slot("plugins") = std::move(plugins);
  if (Json args = ReadPluginArgs(entry["pluginConfig"], profile); !args.is_null())
    kept.Slot("pluginConfig") = std::move(args);
  return kept;
}

Reading ReadProfiles(const Setting& list) {
  const std::vector<Setting> entries = list.Items();
  if (entries.empty()) return {};
  std::map<std::string, std::pair<Profile, Json>> by_name;
  for (const Setting& entry : entries) {
    Profile profile;
    const Json kept = ReadProfile(entry, entries.size() == 1, profile);
    if (!by_name.try_emplace(profile.scheduler_name, profile, kept).second)
      entry["schedulerName"].Refuse(Concat(Quoted(profile.scheduler_name), " is listed twice"));
  }
  Policy policy{.profiles = {}};
  Json::Array kept;
  for (auto& [name, read] : by_name) {
    policy.profiles.push_back(std::move(read.first));
    kept.push_back(std::move(read.second));
  }
  if (kept == Json::Array{Json::Object({{"schedulerName", kDefaultScheduler}})}) return {};
  return {std::move(policy),
          ToText(Json::Object(
              {{"apiVersion", kSchedulerConfigVersion}, {"kind", kKind}, {"profiles", kept}}))};
}

absl::StatusOr<Reading> Read(std::string_view text) {
  std::vector<std::string> repeated_keys;
  ASSIGN_OR_RETURN(const Json document, ParseDocument(text, &repeated_keys));
  if (!repeated_keys.empty()) return BadInput("{}", repeated_keys.front());
  absl::Status problem;
  const Setting config(document, problem);
  config["kind"].Choice({kKind});
  config["apiVersion"].Choice({kSchedulerConfigVersion});
  config.AllowOnly({"apiVersion", "kind", "profiles", "extenders", "parallelism", "leaderElection",
                    "clientConnection", "percentageOfNodesToScore", "podInitialBackoffSeconds",
                    "podMaxBackoffSeconds", "enableProfiling", "enableContentionProfiling",
                    "delayCacheUntilActive"});
  CheckProcessSettings(config);
  if (!config["extenders"].Items().empty())
    config["extenders"].Refuse("Muster calls none, since a decision must follow from its log");
  Reading reading = ReadProfiles(config["profiles"]);
  RETURN_IF_ERROR(problem);
  return reading;
}

}  // namespace

absl::StatusOr<std::string> CanonicalPolicy(std::string_view config) {
  ASSIGN_OR_RETURN(Reading reading, Read(config));
  return std::move(reading.canonical);
}

absl::StatusOr<std::string> ReadSchedulerConfig(const std::filesystem::path& path) {
  if (path == "default") return std::string();
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  absl::StatusOr<std::string> canonical = CanonicalPolicy(text);
  return canonical.ok() ? std::move(canonical) : Within(path.string(), canonical.status());
}

absl::StatusOr<Policy> ParsePolicy(std::string_view canonical) {
  if (canonical.empty()) return Policy();
  ASSIGN_OR_RETURN(Reading reading, Read(canonical));
  return std::move(reading.policy);
}

}  // namespace muster
