#include "support.h"

#include <cstdlib>

#include "controller/roster.h"
#include "controller/simulation/simulation.h"
#include "store/codec/from_json.h"
#include "store/codec/json_text.h"
#include "store/codec/yaml.h"

namespace muster {

Json Yaml(std::string_view text) { return ParseDocument(text).value(); }

Request Creation(const Json& manifest) {
  const std::string& version = manifest["apiVersion"].text();
  const Resource& resource = *FindKind(version.empty() ? "v1" : version, manifest["kind"].text());
  const Decoded decoded = FromTree(*resource.type, manifest).value();
  EXPECT_THAT(decoded.complaints, testing::IsEmpty());
  const std::string& own = manifest["metadata"]["namespace"].text();
  return {.resource = resource.Share(),
          .namespace_name = !resource.is_namespaced ? ""
                            : own.empty()           ? "default"
                                                    : own,
          .body = decoded.bytes,
          .actor = {"test"}};
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "muster-test-XXXXXX";
  Require(mkdtemp(pattern.data()) != nullptr, "a scratch folder can be made");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

TestCluster::TestCluster(const std::vector<std::string>& controllers, bool simulates)
    : core_(State(), {}, Random(1),
            MakeControllers({.selection = controllers,
                             .simulates = simulates,
                             .root_ca_pem = "authority",
                             .meter = MakeSimulatedMeter()}),
            {WallTime(1'800'000'000s), 0s}) {
  Create("{kind: Namespace, metadata: {name: default}}");
  Create("{kind: ServiceAccount, metadata: {name: default}}");
}

void TestCluster::Write(Request request) {
  if (request.actor.name.empty()) request.actor = {"test"};
  EXPECT_EQ(core_.Write(std::move(request)).status(), absl::OkStatus());
}

void TestCluster::Create(std::string_view manifest) { Write(Creation(Yaml(manifest))); }

void TestCluster::Patch(std::string_view key, std::string_view merge_patch,
                        std::string_view subresource) {
  Request request = RequestFor(Verb::kPatch, {.key = std::string(key)});
  request.subresource = request.resource->FindSubresource(subresource);
  request.patch = Yaml(merge_patch);
  Write(std::move(request));
}

void TestCluster::Delete(std::string_view key, Propagation propagation) {
  Request request = RequestFor(Verb::kDelete, {.key = std::string(key)});
  request.deletion = {.grace_seconds = 0, .propagation = propagation};
  Write(std::move(request));
}

void TestCluster::Settle() {
  for (int turn = 0; core_.NextStep() <= core_.now().uptime; ++turn) {
    ASSERT_LT(turn, 10'000) << "a controller spins";
    core_.RunControllers(64);
  }
}

void TestCluster::Advance(Duration time) {
  const Uptime end = core_.now().uptime + time;
  for (Settle(); core_.now().uptime < end && !testing::Test::HasFatalFailure(); Settle()) {
    const Duration step = std::min(core_.NextStep(), end) - core_.now().uptime;
    core_.set_now({core_.now().wall + step, core_.now().uptime + step});
  }
}

Json TestCluster::Get(std::string_view key) const {
  const ObjectPtr& object = state().Find(key);
  return object != nullptr ? ToTree(*ResourceOf(*object)->type, object->Versioned()) : Json();
}

std::vector<Json> TestCluster::List(std::string_view prefix) const {
  std::vector<Json> objects;
  for (const ObjectPtr& object : state().List(prefix)) objects.push_back(Get(object->key));
  return objects;
}

void PrintTo(const Json& json, std::ostream* out) { *out << ToText(json); }

}  // namespace muster
