#include "cmd/commands/commands.h"
#include "cmd/plan/report.h"

namespace muster {

void AddPlan(Command& program) {
  Command plan = program.Add(
      "plan", "Plan capacity with the real scheduler, on any cluster; changes nothing",
      {"muster plan scale-up --like node-7", "muster plan scale-down --kubeconfig prod.yaml",
       "muster plan fit -f deployment.yaml --at 2d"});
  AddScaleUp(plan);
  AddScaleDown(plan);
  AddFit(plan);
  plan.AddTarget("");
  plan.Runs([] { return BadInput("give one of scale-up, scale-down and fit"); });
}

}  // namespace muster
