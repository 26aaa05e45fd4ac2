#include "store/patch/patch.h"

#include "store/base/text.h"
#include "store/patch/apply.h"
#include "store/patch/managers.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/api_error.h"
#include "support.h"

namespace muster {
namespace {

struct Case {
  std::string_view name, before, patch, after;
};

TEST(StrategicPatchTest, MergesAsKubernetesDoes) {
  const std::vector<Case> cases = {
      {"by key, in place", "{env: [{name: a}, {name: b}]}", "{env: [{name: b, value: v}]}",
       "{env: [{name: a}, {name: b, value: v}]}"},
      {"new item first", "{env: [{name: a}]}", "{env: [{name: b}]}",
       "{env: [{name: b}, {name: a}]}"},
      {"order given", "{env: [{name: a}, {name: b}]}",
       "{$setElementOrder/env: [{name: b}, {name: c}, {name: a}], env: [{name: c}]}",
       "{env: [{name: b}, {name: c}, {name: a}]}"},
      {"order alone", "{env: [{name: a}, {name: b}]}",
       "{$setElementOrder/env: [{name: b}, {name: a}]}", "{env: [{name: b}, {name: a}]}"},
      {"delete", "{env: [{name: a}, {name: b}]}", "{env: [{name: a, $patch: delete}]}",
       "{env: [{name: b}]}"},
      {"replace", "{env: [{name: a}]}", "{env: [{name: b}, {$patch: replace}]}",
       "{env: [{name: b}]}"},
      {"no key", "{args: [a, b]}", "{args: [c]}", "{args: [c]}"},
      {"new list with one key twice", "{}",
       "{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}",
       "{ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}"},
      {"retain keys", "{lifecycle: {preStop: {}, postStart: {}}}",
       "{lifecycle: {$retainKeys: [preStop]}}", "{lifecycle: {preStop: {}}}"},
      {"null", "{image: a, name: b}", "{image: null, resources: {limits: null}}",
       "{name: b, resources: {}}"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(StrategicPatch(TypeOf<corev1::Container>(), Yaml(c.before), Yaml(c.patch)).value(),
              Yaml(c.after))
        << c.name;
  }
}

TEST(ManagersTest, AFieldWhoseNameNeedsEscapesChangesHands) {
  const FieldChanges changes{.written = Yaml("{'f:a<b': {}}")};
  metav1::ObjectMeta metadata;
  for (const std::string_view name : {"first", "second"})
    RecordUpdate({name, "v1", "", WallTime(1h)}, changes, *metadata.mutable_managed_fields());
  ASSERT_EQ(metadata.managed_fields_size(), 1);
  EXPECT_EQ(metadata.managed_fields(0).manager(), "second");
}

TEST(JsonPatchTest, CopiesCannotFillTheMemory) {
  Json::Array operations(100, Yaml("{op: copy, from: /a, path: /a/-}"));
  EXPECT_EQ(HttpCodeOf(JsonPatch(Yaml("{a: [text]}"), operations).status()), 422);
}

TEST(JsonPatchTest, StepsTogetherDoWhatTheyDoOneByOne) {
  for (int seed = 0; seed < 10 * kSeeds; ++seed) {
    Random random(seed);
    const auto pick = [&](std::initializer_list<const char*> words) {
      return words.begin()[random.Below(words.size())];
    };
    const auto path = [&] {
      return Concat(pick({"/a", "/b", "/c"}), pick({"", "/0", "/-", "/a"}), pick({"", "", "/0"}));
    };
    const Json start = Yaml("{a: [[1], {a: 2}], b: {a: [3], '0': {}}}");
    Json stepwise = start;
    Json::Array steps;
    for (int i = 0; i < 60; ++i) {
      const Json step =
          Json::Object({{"op", pick({"add", "remove", "replace", "move", "copy", "test"})},
                        {"path", path()},
                        {"from", path()},
                        {"value", Yaml(pick({"[]", "{}", "[1]", "{a: [2]}"}))}});
      if (absl::StatusOr<Json> next = JsonPatch(stepwise, Json::Array(1, step)); next.ok()) {
        stepwise = *std::move(next);
        steps.push_back(step);
      }
    }
    EXPECT_EQ(JsonPatch(start, steps).value(), stepwise) << seed;
  }
}

TEST(JsonPatchTest, RefusesToShiftALongListForEver) {
  const Json target = Json::Object({{"a", Json::Array(100'000, 0)}});
  const auto inserting = [&](size_t count, std::string_view at) {
    return JsonPatch(target,
                     Json::Array(count, Yaml(Concat("{op: add, value: 1, path: /a/", at, "}"))));
  };
  EXPECT_EQ(inserting(10'000, "-").value()["a"].items().size(), 110'000);
  EXPECT_EQ(HttpCodeOf(inserting(1'000, "0").status()), 422);
}

TEST(JsonPatchTest, MovesAndEscapes) {
  EXPECT_EQ(
      JsonPatch(
          Yaml("{a: [1, 2, 3], b/~: 4}"),
          Yaml("[{op: move, from: /b~1~0, path: /a/1}, {op: replace, path: /a/-1, value: 5}]"))
          .value(),
      Yaml("{a: [1, 4, 2, 5]}"));
  EXPECT_FALSE(JsonPatch(Yaml("{a: {b: 1}}"), Yaml("[{op: move, from: /a, path: /a/b}]")).ok());
}

Json RandomContainer(Random& random) {
  Json container = Json::Object({{"name", "c"}});
  for (const char* name : {"a", "b", "c", "d"}) {
    const std::string value = std::to_string(random.Below(2));
    if (random.Below(2) == 0)
      container.Slot("env").mutable_items().push_back(
          Json::Object({{"name", name}, {"value", value}}));
    if (random.Below(2) == 0) container.Slot("resources").Slot("limits").Slot(name) = value;
    if (random.Below(4) == 0) container.Slot("args").mutable_items().emplace_back(value);
  }
  return container;
}

TEST(ApplyTest, ASoleManagerGetsExactlyWhatItLastApplied) {
  const Cursor cursor(TypeOf<corev1::Container>());
  for (int seed = 0; seed < 10 * kSeeds; ++seed) {
    Random random(seed);
    const Json first = RandomContainer(random);
    const Json second = RandomContainer(random);
    Json live = MergeConfiguration(cursor, first, second);
    Prune(cursor, live, AppliedFields(cursor, first), AppliedFields(cursor, second));
    ASSERT_EQ(live, second) << seed;
  }
}

TEST(FieldSetTest, ObeysTheLawsOfSets) {
  const Cursor cursor(TypeOf<corev1::Container>());
  for (int seed = 0; seed < 10 * kSeeds; ++seed) {
    Random random(seed);
    const Json before = RandomContainer(random);
    const Json after = RandomContainer(random);
    const FieldSet a = CompareFields(cursor, Json::Object(), before).written;
    const FieldSet b = CompareFields(cursor, Json::Object(), after).written;
    ASSERT_EQ(Union(Difference(a, b), Intersection(a, b)), a) << seed;
    ASSERT_EQ(PathsOf(Union(a, b)).size() + PathsOf(Intersection(a, b)).size(),
              PathsOf(a).size() + PathsOf(b).size())
        << seed;
    const FieldChanges changes = CompareFields(cursor, before, after);
    ASSERT_EQ(changes.removed, Difference(a, b)) << seed;
    ASSERT_EQ(Union(Difference(a, changes.removed), changes.written), b) << seed;
  }
}

TEST(ManagedFieldsTest, ThousandsOfUpdatersFoldIntoOneAndLoseWhatIsRemoved) {
  constexpr int kUpdaters = 10'000;
  ManagedFields entries;
  Json::Members removed;
  for (int i = 0; i < kUpdaters; ++i) {
    metav1::ManagedFieldsEntry& entry = *entries.Add();
    entry.set_manager(fmt::format("m{:05}", i));
    entry.set_operation("Update");
    entry.mutable_fields_v1()->set_raw(fmt::format(R"({{"f:data":{{"f:k{}":{{}}}}}})", i));
    if (i % 2 == 0) removed.emplace_back(fmt::format("f:k{}", i), Json::Object());
  }
  RecordUpdate({.name = "remover"},
               {.removed = Json::Object({{"f:data", Json::Object(std::move(removed))}})}, entries);
  ASSERT_EQ(entries.size(), 10);
  EXPECT_EQ(entries[0].manager(), "ancient-changes");
  const std::vector<std::string> paths = PathsOf(Yaml(entries[0].fields_v1().raw()));
  EXPECT_EQ(std::ssize(paths), kUpdaters / 2 - 9);
  EXPECT_EQ(paths.at(0), ".data.k1");
}

TEST(ManagedFieldsTest, ACreatorOwnsWhatItSentAndTheDefaults) {
  TestCluster cluster;
  // Twice, with other values, since what is worked out for one shape of object is remembered.
  for (const char* name : {"a", "b"}) {
    cluster.Create(
        fmt::format("{{kind: Pod, metadata: {{name: {0}, labels: {{{0}: x}}}}, spec: {{containers: "
                    "[{{name: {0}, image: x}}]}}}}",
                    name));
    const Json fields =
        cluster.Get(fmt::format("pods/default/{}", name))["metadata"]["managedFields"].items().at(
            0)["fieldsV1"];
    EXPECT_THAT(PathsOf(fields),
                testing::IsSupersetOf<std::string>(
                    {fmt::format(".metadata.labels.{}", name),
                     fmt::format(R"(.spec.containers[name="{}"].imagePullPolicy)", name),
                     ".spec.securityContext"}));
    EXPECT_THAT(PathsOf(fields), testing::Not(testing::Contains(".spec.tolerations")));
  }
}

}  // namespace
}  // namespace muster
