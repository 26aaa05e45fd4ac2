#include "store/write/foreign.h"

#include "apiserver/table/table.h"
#include "controller/scheduler/decide/explain.h"
#include "controller/scheduler/model/pod_fields.h"
#include "generator.h"
#include "store/codec/json_text.h"
#include "store/state/index.h"

namespace muster {
namespace {

ObjectPtr Read(std::string_view manifest, const ForeignOptions& options = {}) {
  return ReadForeign(State(), Yaml(manifest), options).value();
}

Json Shown(const Object& object) {
  const ResourcePtr resource = ResourceOf(object);
  const std::string bytes = resource->Show(object);
  Json tree = ToTree(*resource->type, bytes, resource->type_meta());
  const std::string text =
      Encoded([&](Appender& out) { AddJson(out, *resource->type, bytes, resource->type_meta()); });
  EXPECT_EQ(ParseJson(text).value(), tree);
  return tree;
}

constexpr std::string_view kNewerPod = R"({apiVersion: v1, kind: Pod, later: 1,
    metadata: {name: web, namespace: default, shard: {of: 3}},
    spec: {containers: [{name: c, image: i, zeal: [a]}], volumes: [{name: v, tape: {}}]}})";

TEST(ForeignTest, ShowsWhatItWasGiven) {
  const struct {
    std::string_view manifest, key;
  } cases[] = {
      {kNewerPod, "pods/default/web"},
      {"{apiVersion: v1, kind: Pod, metadata: {name: Not_valid}}", "pods/default/Not_valid"},
      {"{apiVersion: x.io/v2, kind: Policy, metadata: {name: a, new: 1}, rules: [1], status: {a: "
       "b}}",
       "policies.x.io//a"},
      {"{apiVersion: v1, kind: Box, metadata: {name: a, namespace: b}}", "boxes/b/a"},
  };
  for (const auto& c : cases) {
    const ObjectPtr object = Read(c.manifest);
    EXPECT_EQ(object->key, c.key);
    EXPECT_TRUE(Covers(Shown(*object), Yaml(c.manifest))) << ToText(Shown(*object));
  }
}

TEST(ForeignTest, ReadsOtherVersionsAsTheStoredOne) {
  EXPECT_EQ(
      Shown(*Read("{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}"))["apiVersion"],
      "batch/v1");
  const ObjectPtr event =
      Read("{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: a}, note: hi}");
  EXPECT_EQ(event->key, "events/default/a");
  EXPECT_EQ(Shown(*event)["message"], "hi");
}

TEST(ForeignTest, FillsDefaultsOnlyIfAsked) {
  EXPECT_EQ(Shown(*Read(kNewerPod))["spec"]["schedulerName"], Json());
  const Json filled = Shown(*Read(kNewerPod, {.fills_defaults = true}));
  EXPECT_EQ(filled["spec"]["schedulerName"], "default-scheduler");
  EXPECT_TRUE(Covers(filled, Yaml(kNewerPod)));
}

TEST(ForeignTest, RefusesWhatCannotBeStored) {
  for (const std::string_view manifest : {
           "{kind: Pod, metadata: {name: a}}",
           "{apiVersion: v1, kind: Pod}",
           "{apiVersion: v1, kind: Pod, metadata: {name: a/b}}",
           "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: 3}",
           "{apiVersion: v1, kind: POD, metadata: {name: a}}",
           "{apiVersion: v1, kind: Binding, metadata: {name: a}}",
           "{apiVersion: a/b/c, kind: Box, metadata: {name: a}}",
           R"({apiVersion: a/b, kind: 'B"x', metadata: {name: a}})",
       }) {
    EXPECT_TRUE(absl::IsInvalidArgument(ReadForeign(State(), Yaml(manifest)).status())) << manifest;
  }
}

TEST(ForeignTest, AnUnknownKindIsServedOnceItIsDescribed) {
  const ObjectPtr object = Read("{apiVersion: x.io/v2, kind: Hook, metadata: {name: a}}");
  State state;
  const ObjectPtr kind = DescribeUnknownKind(state, *object);
  state.Set(kind->key, kind);
  EXPECT_EQ(FindResource(state, "x.io/v2", "hooks")->storage_name, "hooks.x.io");
  EXPECT_EQ(DescribeUnknownKind(state, *object), nullptr);
  EXPECT_EQ(DescribeUnknownKind(state, *Read(kNewerPod)), nullptr);
}

TEST(ForeignTest, AWriteDropsNewerFields) {
  TestCluster cluster;
  Prepared imported;
  imported.changes.push_back(
      {EventType::kAdded, ReadForeign(State(), Yaml(R"({apiVersion: v1, kind: ConfigMap,
          metadata: {name: a}, later: 1})"))
                              .value()});
  cluster.core().Commit({}, imported);
  EXPECT_EQ(cluster.Get("configmaps/default/a")["later"], 1);
  cluster.Patch("configmaps/default/a", "{data: {b: c}}");
  EXPECT_EQ(cluster.Get("configmaps/default/a")["later"], Json());
}

TEST(ForeignTest, InfersTheActor) {
  const auto pod = [](std::string_view entries, std::string_view node = "''") {
    return Read(
        fmt::format("{{apiVersion: v1, kind: Pod, spec: {{nodeName: {}}}, metadata: "
                    "{{name: a, managedFields: [{}]}}}}",
                    node, entries));
  };
  const std::string helm = "{manager: helm, time: '2027-01-01T00:00:05Z'},";
  const std::string early = "{manager: kubelet, time: '2027-01-01T00:00:01Z'},";
  const std::string slow_clock = "{manager: kubelet, time: '2027-01-01T00:00:02Z'},";
  const struct {
    ObjectPtr before, after;
    std::string_view want;
  } cases[] = {
      {nullptr, pod(early + helm), "helm"},
      {pod(early + helm), pod(slow_clock + helm), "kubelet"},
      {pod(early + helm), pod(early + helm), "helm"},
      {pod(helm), pod(helm, "n1"), "unknown"},
      {pod(helm), nullptr, "unknown"},
      {nullptr, pod(""), "unknown"},
  };
  for (const auto& c : cases) EXPECT_EQ(InferActor(c.before.get(), c.after.get()).name, c.want);
}

TEST(ForeignTest, OddContentCrashesNoReader) {
  const Json::Array words = {"a",
                             "a",
                             "b",
                             "",
                             "In",
                             "Gt",
                             "Exists",
                             "cpu",
                             "True",
                             "Established",
                             "NoSchedule",
                             "DoNotSchedule",
                             "ScheduleAnyway",
                             "metadata.name",
                             "Bound"};
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed, words);
    State state;
    Fleet fleet;
    for (const Resource& resource : Catalog()) {
      if (resource.is_internal || resource.traits().is_unstored) continue;
      for (int i = 0; i < (Fleet::Reads(resource.storage_name) ? 8 : 1); ++i) {
        Json sent = generator.Value(*resource.type);
        sent.Slot("apiVersion") = resource.api_version;
        sent.Slot("kind") = resource.type->name;
        sent.Slot("metadata").Slot("name") = i % 2 == 0 ? "a" : "b";
        sent.Slot("metadata").Slot("namespace") = "a";
        const ObjectPtr object =
            ReadForeign(state, sent, {.fills_defaults = seed % 2 == 0}).value();
        Shown(*object);
        TableCells(resource, resource.Show(*object), WallTime());
        state.Set(object->key, object);
        fleet.Observe({.object = object});
        if (object->Is(kPods)) Explain(fleet, BoundTo(*object, ""));
      }
    }
    for (const ResourcePtr& resource : AllResources(state)) TableColumns(*resource);
    for (const ObjectPtr& pod : state.List("pods/")) Explain(fleet, BoundTo(*pod, ""));
  }
}

}  // namespace
}  // namespace muster
