#include <map>

#include "churn.h"
#include "reference/decision.h"
#include "scheduler_fixture.h"

namespace muster {
namespace {

// "namespace/name", or empty.
std::string GangOf(const reference::Pod& pod) {
  const std::string& name = pod.labels[kGroupLabel].text();
  return name.empty() ? "" : Concat(pod.namespace_name, "/", name);
}

int64_t MinimumOf(std::string_view gang) { return gang.back() - '0'; }

// Follows a cluster's events, and checks its gangs at the end of every transaction.
class GangAuditor {
 public:
  void Follow(const std::vector<Event>& events) {
    for (const Event& event : events) {
      if (event.actor.IsController(kSchedulerName) && event.object->Is("pods")) Audit(event);
      world_.Apply(event);
      log_.push_back(event);
      if (event.continues) continue;
      for (const auto& [gang, count] : std::exchange(newly_bound_, {})) {
        EXPECT_GE(std::ssize(Members(gang, true)), MinimumOf(gang))
            << gang << " at revision " << event.revision();
        bound_together_ += count > 1 ? 1 : 0;
      }
    }
  }

  // No waiting gang may fit if its members are simply placed in turn, and one that is short of
  // members may hold no room.
  void ExpectNothingLeftToDo() const {
    std::set<std::string> gangs;
    for (const auto& [key, pod] : world_.pods) gangs.insert(GangOf(pod));
    gangs.erase("");
    for (const std::string& gang : gangs) {
      const int64_t needed =
          std::max<int64_t>(MinimumOf(gang) - std::ssize(Members(gang, true)), 1);
      const std::vector<const reference::Pod*> waiting = Members(gang, false);
      if (std::ssize(waiting) >= needed) {
        EXPECT_LT(CountFitting(waiting), needed) << gang;
        continue;
      }
      for (const reference::Pod* pod : waiting) EXPECT_EQ(pod->nominated_node, "") << pod->key;
    }
  }

  const std::vector<Event>& log() const { return log_; }
  int bound_together() const { return bound_together_; }

 private:
  // A member goes where it would go alone, given the bindings before it.
  void Audit(const Event& event) {
    const reference::Pod& pod = world_.pods.at(event.object->key);
    const std::string node = reference::TreeOf(*event.object)["spec"]["nodeName"].text();
    if (!pod.node.empty() || node.empty()) return;
    EXPECT_EQ(node, Decide(world_, pod).node) << pod.key << " at revision " << event.revision();
    if (!GangOf(pod).empty()) ++newly_bound_[GangOf(pod)];
  }

  // By priority, then age, then name.
  std::vector<const reference::Pod*> Members(const std::string& gang, bool bound) const {
    std::vector<const reference::Pod*> members;
    for (const auto& [key, pod] : world_.pods) {
      if (!pod.is_finished && !pod.is_terminating && pod.node.empty() != bound &&
          GangOf(pod) == gang)
        members.push_back(&pod);
    }
    std::ranges::stable_sort(members, {}, [](const reference::Pod* pod) {
      return std::pair(-pod->priority, pod->created);
    });
    return members;
  }

  int64_t CountFitting(const std::vector<const reference::Pod*>& members) const {
    reference::World draft = world_;
    return std::ranges::count_if(members, [&](const reference::Pod* member) {
      reference::Pod& pod = draft.pods.at(member->key);
      pod.node = Decide(draft, pod).node;
      return !pod.node.empty();
    });
  }

  reference::World world_;
  std::vector<Event> log_;
  std::map<std::string, int> newly_bound_;  // In the transaction so far.
  int bound_together_ = 0;
};

TEST(GangPropertyTest, AllOrNoneAtTheEndOfEveryTransaction) {
  int bound_together = 0;
  ForEachSeed([&](int seed) {
    TestCluster cluster({"scheduler"});
    Churn churn(cluster, seed, 3 + seed % 7);
    churn.FormGangs();
    GangAuditor auditor;
    for (int round = 0; round < 40 && !HasFailure(); ++round) {
      for (int i = 0; i < 5; ++i) {
        churn.Change();
        if (i == round % 5) cluster.core().RunControllers(1);
      }
      ExpectToComeToRest(cluster);
      auditor.Follow(cluster.core().TakeEvents());
      auditor.ExpectNothingLeftToDo();
    }
    EXPECT_EQ(Replay(auditor.log()).mismatches, 0);
    bound_together += auditor.bound_together();
  });
  EXPECT_GT(bound_together, 0);
}

}  // namespace
}  // namespace muster
