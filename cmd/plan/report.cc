#include "cmd/plan/report.h"

#include <cmath>

#include "store/base/text.h"

namespace muster {
namespace {

constexpr size_t kMostRows = 12;

void Print(PlanReport report, const Site& site, bool is_wide) {
  for (std::vector<Row>& table : report.tables) {
    if (table.size() <= 1) continue;
    const size_t hidden = is_wide ? 0 : table.size() - std::min(table.size(), kMostRows + 1);
    table.resize(table.size() - hidden);
    PrintTable(table);
    if (hidden > 0) fmt::print("... and {} more; -o wide shows all\n", hidden);
    fmt::print("\n");
  }
  for (const std::string& note : site.notes()) fmt::print("Note: {}\n", Printable(note));
  fmt::print("{}{}\n", site.notes().empty() ? "" : "\n", Printable(report.answer));
}

}  // namespace

SiteOptions& Plans(Command& command, std::function<absl::StatusOr<PlanReport>(LoadedSite&)> plan) {
  auto& options = command.Keep<SiteOptions>();
  command.Asks(
      [&options, plan = std::move(plan)](Session& session) -> absl::Status {
        Progress progress;
        ASSIGN_OR_RETURN(LoadedSite loaded, LoadSite(session, options, progress));
        const auto start = std::chrono::steady_clock::now();
        ASSIGN_OR_RETURN(PlanReport report, plan(loaded));
        progress.Clear();
        const std::chrono::duration<double> planning = std::chrono::steady_clock::now() - start;
        if (options.shows_times)
          PrintMessage(fmt::format("read in {:.2f} s, planned in {:.2f} s", loaded.seconds,
                                   planning.count()));
        report.data.Slot("notes") = Json::List(loaded.site->notes());
        if (!session.PrintData(report.data))
          Print(std::move(report), *loaded.site, session.options.output == "wide");
        return absl::OkStatus();
      },
      {"json", "yaml", "wide"});
  command.When("--at", options.at, "Plan on the cluster as it was then");
  command.Text("--scheduler-config", "FILE", options.scheduler_config,
               "Instead of the cluster's policy");
  command.Switch("--times", options.shows_times, "Say how long reading and planning took");
  return options;
}

Flag TakesManifests(Command& command, SiteOptions& options) {
  command.Text("-n,--namespace", "NAME", options.namespace_name, "For manifests that name none");
  return command.Texts("-f,--filename", "FILE", options.files,
                       "Manifests that are not applied yet");
}

std::string Bar(std::optional<double> share) {
  constexpr size_t kWidth = 10;
  if (!share) return "-";
  const auto filled = static_cast<size_t>(std::lround(std::clamp(*share, 0.0, 1.0) * kWidth));
  return fmt::format("[{:.<{}}] {:3.0f}%", std::string(filled, '#'), kWidth, *share * 100);
}

}  // namespace muster
