// The promises hold through every kind of fault. MUSTER_SEEDS=FIRST-LAST chooses the seeds.
#include <iostream>

#include "proof/trial.h"
#include "store/base/files.h"
#include "store/base/text.h"
#include "support.h"

namespace muster::proof {
namespace {

// A run in which one of these never happened has proved less than it claims.
constexpr auto kMustHappen = std::to_array({"crashes",
                                            "power cuts",
                                            "unsynced bytes lost",
                                            "torn tails",
                                            "unsynced directory changes lost",
                                            "ENOSPC on a write",
                                            "EIO on a write",
                                            "EIO on a sync",
                                            "faults in a start",
                                            "clock jumps",
                                            "writes refused for a full disk",
                                            "cut-off writes that happened",
                                            "cut-off writes that did not happen",
                                            "conflicts",
                                            "pods bound by the scheduler",
                                            "gangs bound",
                                            "exact lists",
                                            "later pages",
                                            "past lists",
                                            "expired lists",
                                            "expired watches",
                                            "resumed watches",
                                            "past reads out of range",
                                            "renewals dropped",
                                            "events dropped by retention"});

std::vector<std::string> Missing(const Tally& tally) {
  std::vector<std::string> missing;
  for (const char* name : kMustHappen) {
    if (!tally.contains(name) || tally.at(name) == 0) missing.emplace_back(name);
  }
  return missing;
}

void Prove(int seed, Tally& tally) {
  constexpr size_t kMostShown = 5;
  SCOPED_TRACE(fmt::format("seed {0}; to run it again: tools/prove {0}", seed));
  ++tally["seeds"];
  const absl::StatusOr<History> history = RunTrial(seed, Syncs::kHonoured, tally);
  ASSERT_EQ(history.status(), absl::OkStatus());
  tally["operations"] += std::ssize(history->operations);
  const std::vector<Violation> violations = Check(*history, tally);
  for (size_t i = 0; i < std::min(violations.size(), kMostShown); ++i)
    ADD_FAILURE() << violations[i];
}

TEST(ProofTest, ThePromisesHoldThroughFaults) {
  constexpr int kEnoughForAll = 200;
  const std::string_view range = Environment("MUSTER_SEEDS");
  const auto first = range.empty() ? 1 : ParseInteger<int>(Cut(range, '-').first);
  const auto last = range.empty() ? kSeeds : ParseInteger<int>(Cut(range, '-').second);
  ASSERT_TRUE(first && last && first <= last) << "MUSTER_SEEDS must be FIRST-LAST";

  Tally tally;
  int seed = *first;
  while (seed <= last) Prove(seed++, tally);
  // What a fault hits depends on the threads, so a few seeds may by chance miss something.
  while (range.empty() && seed <= kEnoughForAll && !Missing(tally).empty()) Prove(seed++, tally);
  if (range.empty() || tally["seeds"] >= kEnoughForAll) {
    EXPECT_THAT(Missing(tally), testing::IsEmpty());
  }
  for (const auto& [name, count] : tally) std::cout << fmt::format("{:>10} {}\n", count, name);
}

TEST(ProofTest, FindsTheLostWritesWhenTheSyncIsTakenOut) {
  constexpr int kWanted = 3;
  int found = 0;
  for (int seed = 1; seed <= 2 * kSeeds && found < kWanted; ++seed) {
    Tally tally;
    const absl::StatusOr<History> history = RunTrial(seed, Syncs::kIgnored, tally);
    // The server may notice the loss itself and refuse to start, which leaves nothing to check.
    if (absl::IsDataLoss(history.status())) continue;
    ASSERT_EQ(history.status(), absl::OkStatus()) << "seed " << seed;
    const std::vector<Violation> violations = Check(*history, tally);
    if (std::ranges::count(violations, Rule::kLostWrite, &Violation::rule) > 0) ++found;
  }
  EXPECT_EQ(found, kWanted);
}

}  // namespace
}  // namespace muster::proof
