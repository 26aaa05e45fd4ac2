#include "store/patch/diff.h"

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/schema/proto/core_v1.pb.h"
#include "support.h"

namespace muster {
namespace {

std::vector<std::string> Lines(const Type& type, Json before, Json after) {
  RemoveNoise(before);
  RemoveNoise(after);
  const auto show = [](const std::optional<Json>& value) { return value ? ToText(*value) : "-"; };
  std::vector<std::string> lines;
  for (const FieldDiff& diff : DiffFields(type, before, after))
    lines.push_back(Concat(diff.path, " ", show(diff.before), " ", show(diff.after)));
  return lines;
}

TEST(DiffTest, NamesEachFieldThatChanged) {
  const struct {
    std::string_view name, before, after;
    std::vector<std::string> want;
  } cases[] = {
      {"nothing", "{spec: {priority: 1}}", "{spec: {priority: 1}}", {}},
      {"a value", "{spec: {priority: 1}}", "{spec: {priority: 2}}", {"spec.priority 1 2"}},
      {"a key with dots",
       "{metadata: {}}",
       "{metadata: {labels: {a.b/c: d}}}",
       {R"(metadata.labels["a.b/c"] - "d")"}},
      {"an empty struct", "{spec: {}}", "{spec: {affinity: {}}}", {"spec.affinity - {}"}},
      {"null is a value", "{a: null}", "{}", {"a null -"}},
      {"another type", "{a: [1]}", "{a: {b: 1}}", {R"(a [1] {"b":1})"}},
      {"an item put before another",
       "{spec: {containers: [{name: b, image: i}]}}",
       "{spec: {containers: [{name: a}, {name: b, image: j}]}}",
       {R"(spec.containers[name=b].image "i" "j")", R"(spec.containers[name=a] - {"name":"a"})"}},
      {"items with two keys",
       "{spec: {containers: [{name: c, ports: [{containerPort: 53, protocol: TCP}, "
       "{containerPort: 53, protocol: UDP}]}]}}",
       "{spec: {containers: [{name: c, ports: [{containerPort: 53, protocol: UDP}]}]}}",
       {R"(spec.containers[name=c].ports[containerPort=53,protocol=TCP] {"containerPort":53,"protocol":"TCP"} -)"}},
      {"another order",
       "{spec: {initContainers: [{name: a}, {name: b}]}}",
       "{spec: {initContainers: [{name: b}, {name: a}]}}",
       {R"(spec.initContainers[*] ["name=a","name=b"] ["name=b","name=a"])"}},
      {"a set",
       "{metadata: {finalizers: [a, b]}}",
       "{metadata: {finalizers: [b]}}",
       {R"(metadata.finalizers["a"] "a" -)"}},
      {"a list without keys", "{a: [1, 2, 3]}", "{a: [1, 9, 2, 3]}", {"a[1] - 9"}},
      {"keys that the items suggest",
       "{a: [{type: p, v: 1}, {type: q, v: 1}]}",
       "{a: [{type: q, v: 2}]}",
       {R"(a[type=p] {"type":"p","v":1} -)", "a[type=q].v 1 2"}},
      {"keys that repeat",
       "{a: [{name: p, v: 1}, {name: p, v: 2}]}",
       "{a: [{name: p, v: 1}, {name: p, v: 3}]}",
       {"a[1].v 2 3"}},
      {"noise",
       "{metadata: {resourceVersion: '1'}, status: {conditions: [{type: A, lastHeartbeatTime: a}, "
       "{type: B}]}}",
       "{metadata: {resourceVersion: '2', managedFields: [{manager: m}], annotations: "
       "{kubectl.kubernetes.io/last-applied-configuration: c}}, status: {conditions: [{type: B}, "
       "{type: A, lastHeartbeatTime: b}]}}",
       {}},
      {"a renewal",
       "{kind: Lease, spec: {renewTime: a}}",
       "{kind: Lease, spec: {renewTime: b}}",
       {}},
      {"the same word in data",
       "{data: {renewTime: a}}",
       "{data: {}}",
       {R"(data.renewTime "a" -)"}},
  };
  for (const auto& c : cases)
    EXPECT_EQ(Lines(TypeOf<corev1::Pod>(), Yaml(c.before), Yaml(c.after)), c.want) << c.name;
}

// From few enough choices that two trees have much in common. No object or list is empty.
Json RandomTree(Random& random, int depth) {
  constexpr auto kKeys = std::to_array({"a", "b.c", "name", "type"});
  const uint64_t shape = depth == 0 ? 0 : random.Below(4);
  if (shape == 0) return random.Below(3);
  Json tree;
  for (uint64_t i = random.Below(3); i < 3; ++i) {
    Json part = RandomTree(random, depth - 1);
    shape == 1 ? tree.mutable_items().push_back(std::move(part))
               : void(tree.Slot(kKeys.at(random.Below(kKeys.size()))) = std::move(part));
  }
  return tree;
}

// The number of values that are neither objects nor lists, and their sum.
std::pair<int64_t, int64_t> Weigh(const Json& tree) {
  std::pair<int64_t, int64_t> total(tree.is_integer() ? 1 : 0, tree.integer());
  const auto add = [&](const Json& part) {
    const auto [count, sum] = Weigh(part);
    total = {total.first + count, total.second + sum};
  };
  std::ranges::for_each(tree.items(), add);
  std::ranges::for_each(tree.members(), add, &Json::Member::value);
  return total;
}

TEST(DiffTest, AccountsForEveryValueAndReadsTheSameBackwards) {
  const Type untyped;
  const auto by_path = [](std::vector<FieldDiff> diffs) {
    std::ranges::stable_sort(diffs, {}, &FieldDiff::path);
    return diffs;
  };
  for (int seed = 0; seed < kSeeds * 200; ++seed) {
    Random random(seed);
    const Json before = RandomTree(random, 3);
    const Json after = RandomTree(random, 3);
    SCOPED_TRACE(Concat(std::to_string(seed), ": ", ToText(before), " to ", ToText(after)));
    EXPECT_TRUE(DiffFields(untyped, before, before).empty());
    std::vector<FieldDiff> diffs = DiffFields(untyped, before, after);
    EXPECT_EQ(diffs.empty(), before == after);

    Json::Array given = {before};
    Json::Array taken = {after};
    for (FieldDiff& diff : diffs) {
      EXPECT_NE(diff.before, diff.after);
      given.push_back(diff.after.value_or(Json()));
      taken.push_back(diff.before.value_or(Json()));
      std::swap(diff.before, diff.after);
    }
    EXPECT_EQ(Weigh(given), Weigh(taken));
    ASSERT_TRUE(by_path(diffs) == by_path(DiffFields(untyped, after, before)));
  }
}

}  // namespace
}  // namespace muster
