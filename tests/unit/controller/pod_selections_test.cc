#include "controller/runtime/pod_selections.h"

#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

TEST(PodSelectionsTest, EachSelectorFindsThePodsOfItsOwnNamespace) {
  TestCluster cluster;
  for (const char* name : {"a", "b"}) {
    cluster.Create(Concat("{kind: Pod, metadata: {name: ", name, ", labels: {app: ", name,
                          "}}, spec: {containers: [{name: c, image: i}]}}"));
  }
  PodSelections selections;
  const auto set = [&](std::string_view key, std::string_view selector) {
    selections.Set(key, Selector::ParseLabels(selector).value());
  };
  const auto names = [&](std::string_view key) {
    std::string text;
    for (const ObjectPtr& pod : selections.PodsOf(key, cluster.state())) text += pod->name();
    return text;
  };
  set("services/default/one", "app=a");
  set("services/default/both", "app");
  set("services/default/none", "app=c");
  set("services/default/erased", "app=a");
  set("services/default-too/one", "app=a");
  selections.Erase("services/default/erased");
  EXPECT_EQ(names("services/default/one"), "a");
  EXPECT_EQ(names("services/default/both"), "ab");
  EXPECT_EQ(names("services/default/none"), "");
  EXPECT_EQ(names("services/default/erased"), "");
  EXPECT_EQ(names("services/default-too/one"), "");

  set("services/default/one", "app=b");
  EXPECT_EQ(names("services/default/one"), "b");
  EXPECT_EQ(names("services/default/both"), "ab");
}

}  // namespace
}  // namespace muster
