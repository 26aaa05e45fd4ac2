#include "controller/runtime/reconciler.h"

#include "support.h"

namespace muster {
namespace {

// Looks at each new object once a day, and takes no notice of deletions.
class Daily final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (event.type == EventType::kAdded) Wake(event.object->key);
  }

  Plan Reconcile(const Object& /*object*/, const State& /*state*/, Moment /*now*/) override {
    return {.again_after = 24h};
  }
};

TEST(ReconcilerTest, ADeletedObjectLeavesNoTimer) {
  TestCluster cluster;
  Core& core = cluster.core();
  core.TakeEvents();
  Daily daily("daily");
  const auto next_step = [&] {
    for (const Event& event : core.TakeEvents()) daily.Observe(event, cluster.state());
    while (daily.NextStep() <= core.now().uptime) daily.Step(core);
    return daily.NextStep();
  };
  cluster.Create("{kind: ConfigMap, metadata: {name: map}}");
  EXPECT_EQ(next_step(), core.now().uptime + 24h);
  cluster.Delete("configmaps/default/map");
  EXPECT_EQ(next_step(), Controller::kNever);
}

}  // namespace
}  // namespace muster
