#include "controller/plan/fit.h"

#include "cmd/plan/report.h"
#include "controller/plan/scale_down.h"

namespace muster {
namespace {

absl::StatusOr<PlanReport> Plan(LoadedSite& loaded) {
  ASSIGN_OR_RETURN(const Fit fit, PlanFit(*loaded.site, loaded.workloads));
  std::vector<std::pair<std::string, int64_t>> fullest_first(fit.pods_by_node.begin(),
                                                             fit.pods_by_node.end());
  std::ranges::stable_sort(fullest_first, std::greater(), &std::pair<std::string, int64_t>::second);
  std::vector<Row> rows = {{"NODE", "NEW PODS", "THEN RESERVED"}};
  Json::Members nodes;
  for (const auto& [node, pods] : fullest_first) {
    rows.push_back({node, std::to_string(pods),
                    Bar(ReservationOf(*loaded.site->fleet().Find(node)).overall())});
    nodes.push_back({node, pods});
  }
  const std::string what =
      loaded.workloads.size() == 1
          ? Concat(Counted(fit.copies, "more pod"), " of ", loaded.workloads.front().name)
          : fmt::format("{} of these {} workloads", Counted(fit.copies, "more set"),
                        loaded.workloads.size());
  return PlanReport{Json::Object({{"copies", fit.copies},
                                  {"limit", fit.limit},
                                  {"message", fit.message},
                                  {"nodes", Json::Object(std::move(nodes))}}),
                    {std::move(rows)},
                    Concat("There is room for ", what, ". The limit: ", fit.limit, ".")};
}

}  // namespace

void AddFit(Command& plan) {
  Command command = plan.Add("fit", "How many more copies of a pod or workload fit",
                             {"muster plan fit -f deployment.yaml",
                              "kubectl get pod web-0 -o yaml | muster plan fit -f -"});
  TakesManifests(command, Plans(command, Plan)).Required();
}

}  // namespace muster
