#include "support.h"

namespace muster {
namespace {

TEST(EventExpiryTest, EachEventLivesAnHourThoughManyOthersComeAndGo) {
  TestCluster cluster;
  const auto create = [&](std::string_view name) {
    cluster.Create(fmt::format("{{kind: Event, metadata: {{name: {}}}}}", name));
  };
  create("first");
  cluster.Advance(30min);
  for (int i = 0; i < 3000; ++i) {
    create("passing");
    cluster.Delete("events/default/passing");
    cluster.core().TakeEvents();
  }
  create("last");
  cluster.Advance(29min);
  EXPECT_EQ(cluster.List("events/").size(), 2);
  cluster.Advance(2min);
  EXPECT_TRUE(cluster.Get("events/default/first").is_null());
  EXPECT_EQ(cluster.List("events/").size(), 1);
  cluster.Advance(30min);
  EXPECT_THAT(cluster.List("events/"), testing::IsEmpty());
}

}  // namespace
}  // namespace muster
