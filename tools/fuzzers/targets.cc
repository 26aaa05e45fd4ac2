// What tools/fuzz feeds to each parser, and what must then hold. To add one, add a row to kTargets.
#include <cstdlib>
#include <fstream>

#include "apiserver/rest/url.h"
#include "controller/scheduler/policy/policy_file.h"
#include "store/base/random.h"
#include "store/base/text.h"
#include "store/base/time.h"
#include "store/cel/kubernetes/library.h"
#include "store/cel/kubernetes/objects.h"
#include "store/cel/program.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/codec/yaml.h"
#include "store/import/documents.h"
#include "store/import/importer.h"
#include "store/patch/apply.h"
#include "store/patch/diff.h"
#include "store/patch/field_set.h"
#include "store/patch/patch.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/cron.h"
#include "store/value/json_path.h"
#include "store/value/quantity.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPod = R"({"metadata":{"name":"web","labels":{"app":"web"},
"finalizers":["a","b"],"creationTimestamp":"2026-01-02T03:04:05Z"},"spec":{"priority":7,
"containers":[{"name":"c","args":["x"],"ports":[{"containerPort":80,"protocol":"TCP"}],
"resources":{"limits":{"cpu":"1.5"}},"livenessProbe":{"httpGet":{"port":"http"}}},{"name":"d"}],
"volumes":[{"name":"v","emptyDir":{}}]}})";

const Type& PodType() { return TypeOf<corev1::Pod>(); }

const Json& LivePod() {
  static const Json kLive = ParseJson(kPod).value();
  return kLive;
}

void CheckStored(std::string_view bytes) {
  Parse<corev1::Pod>(bytes);
  const auto again = FromTree(PodType(), ToTree(PodType(), bytes));
  Require(again.ok() && Equivalent(PodType(), bytes, again->bytes), "stored bytes survive JSON");
}

void FuzzJson(std::string_view input) {
  if (const auto decoded = FromJson(PodType(), input); decoded.ok()) CheckStored(decoded->bytes);
}

// The envelope is added here, so that mutations are spent on what is inside it.
void FuzzProtobuf(std::string_view input) {
  FromProtobuf(PodType(), Concat("k8s\0"sv, input)).IgnoreError();
  std::string body;
  {
    Appender out(body);
    AddProtobuf(out, {"v1", "Pod"}, input);
  }
  const auto decoded = FromProtobuf(PodType(), body);
  if (decoded.ok()) CheckStored(decoded->bytes);
}

// Texts are compared and not trees, since 1.0 is written as 1.
void FuzzYaml(std::string_view input) {
  const auto parsed = ParseDocuments(input);
  if (!parsed.ok()) return;
  for (const Json& document : parsed->documents) {
    const auto again = ParseDocument(ToYaml(document));
    Require(again.ok() && ToText(*again) == ToText(document), "a document survives YAML");
  }
}

void FuzzQuantity(std::string_view input) {
  const auto amount = Quantity::Parse(input);
  const auto stored = Quantity::Normalize(input);
  Require(amount.has_value() == stored.has_value(), "what parses can be stored");
  if (!amount) return;
  Require(Quantity::Parse(*stored) == amount, "storing keeps the amount");
  Require(Quantity::Parse(amount->ToString()) == amount, "printing keeps the amount");
  Require(amount->RoundedUpToMillis().Millis() == amount->Millis(), "both roundings agree");
}

void FuzzLabelSelector(std::string_view input) {
  const auto selector = Selector::ParseLabels(input);
  if (!selector.ok()) return;
  const auto again = Selector::ParseLabels(selector->ToString());
  Require(again.ok() && again->ToString() == selector->ToString(), "a selector survives printing");
}

void FuzzFieldSelector(std::string_view input) {
  const auto selector = Selector::ParseFields(input);
  if (!selector.ok()) return;
  for (const Requirement& each : selector->requirements()) {
    Require(each.values.size() == 1 &&
                each.Accepts(each.values[0]) == (each.op == Requirement::Operator::kEquals),
            "a field is compared with one value");
  }
}

void FuzzTime(std::string_view input) {
  if (const auto time = ParseTime(input))
    Require(ParseTime(FormatMicros(*time)) == time, "a time survives printing");
}

void FuzzJsonPath(std::string_view text) {
  static const Json kTree =
      ParseJson(R"({"status":{"conditions":[{"type":"Ready","status":1},7]}})").value();
  if (const std::optional<JsonPath> path = JsonPath::Parse(text)) path->First(kTree);
}

void FuzzCron(std::string_view text) { static_cast<void>(CronSchedule::Parse(text)); }

void FuzzDuration(std::string_view input) {
  if (const auto duration = ParseDuration(input))
    Require(!FormatAge(*duration).empty(), "any duration can be shown");
}

void CheckPatched(const absl::StatusOr<Json>& patched) {
  if (!patched.ok()) return;
  if (const auto decoded = FromTree(PodType(), *patched); decoded.ok()) CheckStored(decoded->bytes);
}

void FuzzMergePatch(const Json& patch) {
  const Json once = MergePatch(LivePod(), patch);
  Require(MergePatch(once, patch) == once, "a merge patch is idempotent");
  CheckPatched(once);
}

void FuzzJsonPatch(const Json& patch) { CheckPatched(JsonPatch(LivePod(), patch)); }

void FuzzStrategicPatch(const Json& patch) {
  CheckPatched(StrategicPatch(PodType(), LivePod(), patch));
}

void FuzzApply(const Json& configuration) {
  if (!FromTree(PodType(), configuration).ok()) return;
  const Cursor root(PodType());
  Json merged = MergeConfiguration(root, LivePod(), configuration);
  Require(CompareFields(root, merged, merged).written.is_null(), "nothing differs from itself");
  const FieldSet claimed = AppliedFields(root, configuration);
  const FieldSet others = AppliedFields(root, LivePod());
  const FieldSet own = Difference(claimed, others);
  Require(Union(own, Intersection(claimed, others)) == claimed, "a set is the sum of its parts");
  Prune(root, merged, claimed, others);
  CheckPatched(merged);
}

// Clients may send `managedFields`, so a set need not be well formed.
void FuzzFieldSet(const Json& set) {
  const FieldSet live = AppliedFields(Cursor(PodType()), LivePod());
  Require(PathsOf(Intersection(live, set)).size() <= PathsOf(Union(live, set)).size(),
          "an intersection is no larger than a union");
  Json pod = LivePod();
  Prune(Cursor(PodType()), pod, set, Difference(live, set));
}

void FuzzUrl(std::string_view input) {
  const auto url = Url::Parse(input);
  if (!url.ok()) return;
  for (const std::string& segment : url->segments())
    Require(!segment.empty() && !Has(segment, "/") && IsUtf8(segment), "a segment is one name");
  url->Integer("limit").IgnoreError();
}

constexpr std::string_view kExpression = R"(has(self.spec) && self.spec.containers.all(c,
c.name.matches('^[a-z]+$') && c.?args.orValue([]).map(a, a + "\u00e9").join(',').size() < 9u) ?
quantity('1Gi').add(1).isInteger() || cidr('10.0.0.0/8').containsIP(url('http://a/').getHost()) :
'%s %.2f'.format([{1: [b'x']}, 1e3 / -2.0]).split(' ')[0].substring(1) in ['a'] ||
timestamp('2026-01-02T03:04:05Z') - duration('1h') < timestamp(self.spec.priority % 2))";

void FuzzCel(std::string_view input) {
  static const std::vector<cel::Variable> kVariables = {{"self", cel::Type::Named("dyn")}};
  const auto program = cel::Program::Compile(input, cel::KubernetesLibrary(), kVariables);
  if (!program.ok()) return;
  const auto run = [&] {
    cel::Meter budget(cel::Program::kMostCost / 100);
    const cel::Value value = program->Run(std::array{cel::ValueOf(LivePod())}, budget);
    return std::tuple(value.kind(), cel::TextOf(value), budget.left());
  };
  Require(run() == run(), "an expression has one value and one cost");
}

constexpr std::string_view kPolicy = R"(apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- plugins: {score: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit, weight: 2}]}}
  pluginConfig:
  - {name: NodeResourcesFit, args: {scoringStrategy: {type: RequestedToCapacityRatio,
     resources: [{name: cpu}], requestedToCapacityRatio: {shape: [{}, {utilization: 9, score: 1}]}}}}
  - {name: PodTopologySpread, args: {defaultingType: List,
     defaultConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule}]}}
  - {name: NodeAffinity, args: {addedAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
     [{weight: 1, preference: {matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}}]}}})";

void FuzzPolicy(std::string_view input) {
  const auto canonical = CanonicalPolicy(input);
  if (!canonical.ok()) return;
  Require(ParsePolicy(*canonical).ok(), "what the log is given can be read back");
  Require(canonical->empty() || CanonicalPolicy(*canonical) == canonical, "a policy has one text");
}

constexpr std::string_view kEvents = R"({"type":"ADDED","revision":7,"continues":true,"actor":"a",
"time":"2026-01-02T03:04:05Z","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p",
"uid":"u"},"spec":{"containers":[{"name":"c","args":["x"]}]}}}
{"type":"MODIFIED","revision":8,"cause":7,"object":{"apiVersion":"apiextensions.k8s.io/v1",
"kind":"CustomResourceDefinition","metadata":{"name":"ws.a.b"},"spec":{"group":"a.b",
"scope":"Namespaced","versions":[{"name":"v1","served":true,"selectableFields":[{"jsonPath":".n"}],
"schema":{"openAPIV3Schema":{"type":"object","properties":{"n":{"type":"integer","default":1}}}}}]},
"status":{"acceptedNames":{"plural":"ws","kind":"W"},
"conditions":[{"type":"Established","status":"True"}]}}}
{"type":"DELETED","object":{"apiVersion":"a.b/v1","kind":"W","metadata":{"name":"w"}}}
{"type":"ADDED","object":{"apiVersion":"c.d/v1","kind":"X","metadata":{"name":"x"}}})";

// No input is long enough to fill a batch, so the log is never written.
Log& UnusedLog() {
  static Log* const kLog = [] {
    const auto folder = std::filesystem::temp_directory_path() / ("muster-fuzz-" + Random().Uid());
    std::unique_ptr<Log> log = Log::Open(folder).value();
    std::filesystem::remove_all(folder);
    return log.release();
  }();
  return *kLog;
}

void FuzzImport(std::string_view input) {
  Importer importer(UnusedLog(), WallTime());
  DocumentStream()
      .Feed(input, [&](Json line) { return importer.Add(std::move(line)); })
      .IgnoreError();
  AllResources(importer.state());
  Json previous;
  for (const ObjectPtr& object : importer.state().List("")) {
    const ResourcePtr resource = ResourceOf(*object);
    Json tree = ToTree(*resource->type, resource->Show(*object), resource->type_meta());
    Require(tree["metadata"]["name"].text() == object->name(), "what is imported can be shown");
    RemoveNoise(tree);
    DiffFields(*resource->type, std::exchange(previous, tree), tree);
  }
}

template <void (*Fuzz)(const Json&)>
void OnTree(std::string_view input) {
  if (const auto tree = ParseJson(input); tree.ok()) Fuzz(*tree);
}

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  std::string_view seed;
};

constexpr Target kTargets[] = {
    {"json", FuzzJson, kPod},
    {"protobuf", FuzzProtobuf, "\n\5\n\3web\22\5\22\3\n\1c"},
    {"yaml", FuzzYaml,
     "a: &x [1, 0644, yes, 1.5e3, ~]\nb:\n  <<: {c: *x}\n  d: |\n    e\n---\n'f'"},
    {"quantity", FuzzQuantity, "1.5Gi"},
    {"label-selector", FuzzLabelSelector, "env in (prod, qa),tier!=web,!canary,n>1"},
    {"field-selector", FuzzFieldSelector, R"(spec.nodeName==a\,b,status.phase!=Failed)"},
    {"time", FuzzTime, "2026-01-02T03:04:05.678+01:00"},
    {"json-path", FuzzJsonPath, R"(.status.conditions[?(@.type=="Ready")].status)"},
    {"cron", FuzzCron, "*/5 1-3,7 * JAN-MAR mon"},
    {"duration", FuzzDuration, "1h30m0.5s"},
    {"merge-patch", OnTree<FuzzMergePatch>, R"({"metadata":{"labels":{"app":null,"a":"b"}}})"},
    {"json-patch", OnTree<FuzzJsonPatch>,
     R"([{"op":"copy","from":"/spec/containers/0","path":"/spec/containers/-"},
         {"op":"move","from":"/spec/volumes","path":"/a~1b"},{"op":"remove","path":"/metadata"},
         {"op":"test","path":"/spec/priority","value":7},{"op":"add","path":"/x","value":[]}])"},
    {"strategic-patch", OnTree<FuzzStrategicPatch>,
     R"({"metadata":{"$deleteFromPrimitiveList/finalizers":["a"]},"spec":{
         "$setElementOrder/containers":[{"name":"e"},{"name":"c"}],
         "containers":[{"name":"d","$patch":"delete"},{"name":"e"}],
         "volumes":[{"name":"v","$retainKeys":["name"]}]}})"},
    {"apply", OnTree<FuzzApply>, kPod},
    {"field-set", OnTree<FuzzFieldSet>,
     R"({"f:metadata":{"f:finalizers":{"v:\"a\"":{}}},
         "f:spec":{"f:containers":{"k:{\"name\":\"c\"}":{".":{},"f:args":{}}}}})"},
    {"cel", FuzzCel, kExpression},
    {"policy", FuzzPolicy, kPolicy},
    {"import", FuzzImport, kEvents},
    {"url", FuzzUrl, "/api/v1/pods/a%2Eb?limit=5&labelSelector=a%3Db+c&watch"},
};

// NOLINTBEGIN(concurrency-mt-unsafe): these are reached before libFuzzer starts a thread.

// Without a target's name, lists them and exits.
const Target& Chosen() {
  static const Target& chosen = []() -> const Target& {
    const char* name = std::getenv("MUSTER_FUZZ_TARGET");
    const auto* found = std::ranges::find(kTargets, name != nullptr ? name : "", &Target::name);
    if (found != std::end(kTargets)) return *found;
    for (const Target& target : kTargets) fmt::print("{}\n", target.name);
    std::exit(0);
  }();
  return chosen;
}

}  // namespace
}  // namespace muster

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const std::string_view seed = muster::Chosen().seed;
  if (const char* path = std::getenv("MUSTER_FUZZ_SEED")) std::ofstream(path) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  muster::Chosen().run(muster::BytesAsText(data, size));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
// NOLINTEND(concurrency-mt-unsafe)
