#include "cmd/plan/load.h"

#include "cmd/client/manifests.h"
#include "controller/client/past_client.h"
#include "controller/record/survey.h"
#include "controller/replay/settings.h"
#include "controller/scheduler/policy/policy_file.h"
#include "store/log/when.h"
#include "store/state/index.h"

namespace muster {
namespace {

absl::StatusOr<record::Survey> Read(Client& client, Progress& progress) {
  size_t objects = 0;
  ASSIGN_OR_RETURN(record::Survey survey, record::TakeSurvey(client, Site::Reads, [&] {
                     progress.Show("reading objects", ++objects, 0);
                   }));
  for (const std::string_view kind : {kNodes, kPods}) {
    if (const auto at = survey.omissions.find(std::string(kind)); at != survey.omissions.end())
      return Failure("a plan needs all {}: {}", kind, at->second);
  }
  return survey;
}

}  // namespace

absl::StatusOr<LoadedSite> LoadSite(Session& session, const SiteOptions& options,
                                    Progress& progress) {
  ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifests(options.files));
  if (manifests.empty() && !options.files.empty()) return Failure("-f: the files hold no objects");
  std::optional<std::string> policy;
  if (!options.scheduler_config.empty()) {
    ASSIGN_OR_RETURN(policy, ReadSchedulerConfig(options.scheduler_config));
  }
  const auto start = std::chrono::steady_clock::now();
  // Only a Muster answers this, and only to those who may see its past.
  const absl::StatusOr<Json> moment = session.client->Call(
      {.target =
           Concat("/muster/v1/policy", options.at.empty() ? "" : "?at=", UrlEscape(options.at))});
  if (!options.at.empty() && absl::IsNotFound(moment.status()))
    return BadInput(
        "--at needs a Muster or a data folder; `muster record` makes one of any cluster");
  if (!options.at.empty()) RETURN_IF_ERROR(moment.status());
  const Json known = moment.value_or(Json());

  // By revision, since an age would name a later moment at each request.
  PastClient client(*session.client,
                    options.at.empty() ? "" : std::to_string(known["revision"].integer()));
  ASSIGN_OR_RETURN(record::Survey survey, Read(client, progress));
  LoadedSite loaded{.site = std::make_unique<Site>(std::move(survey.state)),
                    .now = ParseTime(known["time"].text()).value_or(WallNow())};
  Site& site = *loaded.site;
  site.progress = std::bind_front(&Progress::Show, &progress);
  for (const auto& [kind, why] : survey.omissions)
    site.Note(Concat("Not modelled: ", kind, ": ", why));
  if (!policy && !known["schedulerConfig"].is_string()) {
    site.Note(
        "The cluster's scheduling policy cannot be read, so this is under the default one; see "
        "--scheduler-config.");
  }
  site.Put(SchedulerSettings::ObjectFor(policy.value_or(known["schedulerConfig"].text())));
  loaded.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  std::vector<Json> objects;
  objects.reserve(manifests.size());
  for (Manifest& manifest : manifests) objects.push_back(std::move(manifest.object));
  auto workloads = ApplyToSite(site, std::move(objects), session.Namespace(options.namespace_name));
  if (!workloads.ok()) return Failure("-f: {}", MessageOf(workloads.status()));
  loaded.workloads = *std::move(workloads);
  return loaded;
}

}  // namespace muster
