// The promises hold on three replicas and a real etcd. MUSTER_SEEDS=FIRST-LAST chooses the seeds.
#include <iostream>

#include "proof/replicas/faults.h"
#include "proof/replicas/fleet_trial.h"
#include "store/base/text.h"

namespace muster::proof {
namespace {

// Besides the faults. A run without one of these has proved less than it claims.
constexpr auto kMustHappen =
    std::to_array({"changes of leader", "changes of etcd's leader", "acknowledged writes",
                   "conflicts", "cut-off writes that did not happen", "pods bound by the scheduler",
                   "gangs bound", "later pages", "past lists", "watches that moved"});

void Prove(int seed, Tally& tally) {
  constexpr size_t kMostShown = 5;
  SCOPED_TRACE(fmt::format("seed {0}; to run it again: tools/prove --replicas {0}", seed));
  ++tally["seeds"];
  Fleet fleet;
  const absl::StatusOr<History> history = RunFleetTrial(fleet, seed, tally);
  ASSERT_TRUE(history.ok()) << history.status() << "\n" << fleet.Logs();
  tally["operations"] += std::ssize(history->operations);
  const std::vector<Violation> violations = Check(*history, tally);
  for (size_t i = 0; i < std::min(violations.size(), kMostShown); ++i)
    ADD_FAILURE() << violations[i];
  EXPECT_EQ(violations.size(), 0) << fleet.Logs();
}

TEST(ReplicasProofTest, ThePromisesHoldThroughFaults) {
  std::string_view range = Environment("MUSTER_SEEDS");
  if (range.empty()) range = "1-1";
  const auto first = ParseInteger<int>(Cut(range, '-').first);
  const auto last = ParseInteger<int>(Cut(range, '-').second);
  ASSERT_TRUE(first && last && first <= last) << "MUSTER_SEEDS must be FIRST-LAST";

  Tally tally;
  for (int seed = *first; seed <= last; ++seed) Prove(seed, tally);
  for (const auto& [name, count] : tally) std::cout << fmt::format("{:>10} {}\n", count, name);
  if (HasFailure()) return;
  for (const std::string& name : FleetFaultNames()) EXPECT_GT(tally[name], 0) << name;
  for (const char* name : kMustHappen) EXPECT_GT(tally[name], 0) << name;
}

}  // namespace
}  // namespace muster::proof
