#include <map>

#include "store/state/index.h"
#include "store/state/tree.h"
#include "support.h"

namespace muster {
namespace {

using Model = std::map<std::string, Revision>;

Model Contents(const Tree& tree, std::string_view prefix = {}, std::string_view after = {}) {
  Model contents;
  tree.Scan(prefix, after, [&](const ObjectPtr& object) {
    EXPECT_TRUE(contents.empty() || contents.rbegin()->first < object->key);
    return contents.emplace(object->key, object->revision).second;
  });
  return contents;
}

Tree LoadedAtOnce(const Tree& tree) {
  std::vector<ObjectPtr> objects;
  tree.Scan({}, {}, [&](const ObjectPtr& object) {
    objects.push_back(object);
    return true;
  });
  std::ranges::sort(objects, {}, &Object::revision);
  return Tree::Of(std::move(objects));
}

TEST(TreeTest, AgreesWithAMapAndLeavesItsCopiesAlone) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Tree tree;
    Model model;
    std::vector<std::pair<Tree, Model>> copies;
    for (Revision step = 1; step <= 12'000; ++step) {
      const std::string key = std::to_string(random.Below(1500));
      ASSERT_EQ(tree.Find(key) != nullptr, model.contains(key));
      // It grows, and then shrinks to nearly nothing.
      if (random.Below(100) < (step < 4000 ? 80 : 1)) {
        tree.Put(std::make_shared<Object>(Object{key, "", step}));
        model[key] = step;
      } else {
        ASSERT_EQ(tree.Erase(key) != nullptr, model.erase(key) > 0);
      }
      if (random.Below(1000) == 0) tree = LoadedAtOnce(tree);
      if (random.Below(400) == 0) copies.emplace_back(tree, model);
    }
    for (const auto& [copy, expected] : copies) {
      ASSERT_EQ(copy.size(), expected.size());
      ASSERT_EQ(Contents(copy), expected);
      ASSERT_EQ(Contents(copy, "12", "125"),
                Model(expected.upper_bound("125"), expected.lower_bound("13")));
    }
  }
}

TEST(CoreTest, AWritePreparedFromAStaleStateIsPreparedAgain) {
  TestCluster cluster;
  Random random(1);
  const auto prepare = [&](const Request& request) {
    return Prepare(cluster.state(), request, {}, {}, random);
  };
  const auto service = [](const char* name) {
    return Creation(
        Yaml(fmt::format("{{kind: Service, metadata: {{name: {}}}, spec: {{clusterIP: 10.96.0.9, "
                         "ports: [{{port: 1}}]}}}}",
                         name)));
  };
  const std::vector<Request> requests = {
      service("a"), service("b"),
      Creation(
          Yaml("{kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: x}]}}"))};
  std::vector<Prepared> prepared;
  std::ranges::transform(requests, std::back_inserter(prepared), prepare);
  cluster.Delete("serviceaccounts/default/default");

  std::vector<int> codes;
  for (size_t i = 0; i < requests.size(); ++i) {
    ASSERT_TRUE(prepared[i].outcome.ok());
    cluster.core().Commit(requests[i], prepared[i]);
    codes.push_back(prepared[i].outcome.ok() ? 201 : HttpCodeOf(prepared[i].outcome.status()));
  }
  EXPECT_THAT(codes, testing::ElementsAre(201, 422, 403));
  EXPECT_EQ(cluster.state().ListTerm(HoldsClusterIp("10.96.0.9")).size(), 1);
  cluster.Delete("services/default/a");
  EXPECT_EQ(cluster.state().ListTerm(HoldsClusterIp("10.96.0.9")).size(), 0);
}

TEST(CoreTest, AFullDiskTakesOnlyWhatFreesSpace) {
  TestCluster cluster;
  cluster.Create("{kind: ConfigMap, metadata: {name: a, finalizers: [x.io/hold]}}");
  cluster.core().set_disk_is_full(true);
  EXPECT_EQ(
      HttpCodeOf(
          cluster.core().Write(Creation(Yaml("{kind: ConfigMap, metadata: {name: b}}"))).status()),
      507);
  cluster.Delete("configmaps/default/a");
  cluster.Patch("configmaps/default/a", "{metadata: {finalizers: null}}");
  EXPECT_THAT(cluster.List("configmaps/"), testing::IsEmpty());
}

}  // namespace
}  // namespace muster
