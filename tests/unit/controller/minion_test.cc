#include <atomic>
#include <thread>

#include "controller/minion/sources.h"
#include "controller/minion/sync.h"
#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

std::vector<Minion> Machines(std::string_view list) { return ExpandMachines(list).value(); }

struct FakeSource final : Registry {
  absl::StatusOr<std::vector<Minion>> List() override {
    ++listings;
    if (is_down) return absl::UnavailableError("down");
    return minions;
  }
  absl::Status Insert(std::string_view name) override {
    minions.push_back({std::string(name)});
    return absl::OkStatus();
  }
  absl::Status Delete(std::string_view name) override {
    return std::erase(minions, Minion{std::string(name)}) > 0 ? absl::OkStatus()
                                                              : absl::NotFoundError("unknown");
  }

  std::vector<Minion> minions = Machines("a");
  bool is_down = false;
  std::atomic<int> listings = 0;
};

class CacheTest : public testing::Test {
 protected:
  Uptime now_{};
  std::unique_ptr<FakeSource> owned_ = std::make_unique<FakeSource>();
  FakeSource& source_ = *owned_;
  CachingRegistry cache_{std::move(owned_), 30s, [this] { return now_; }};
};

TEST_F(CacheTest, HitsWithinTheTtlAndMissesAfterIt) {
  EXPECT_EQ(cache_.List().value(), Machines("a"));
  source_.minions = Machines("a,b");
  now_ = 30s - 1us;
  EXPECT_FALSE(cache_.Contains("b").value());
  EXPECT_EQ(source_.listings, 1);
  now_ = 30s;
  EXPECT_TRUE(cache_.Contains("b").value());
  EXPECT_EQ(source_.listings, 2);
}

TEST_F(CacheTest, RefreshesAtOnceAfterInsertAndDelete) {
  EXPECT_EQ(cache_.List().value(), Machines("a"));
  ASSERT_EQ(cache_.Insert("b"), absl::OkStatus());
  EXPECT_EQ(cache_.List().value(), Machines("a,b"));
  ASSERT_EQ(cache_.Delete("a"), absl::OkStatus());
  EXPECT_EQ(cache_.List().value(), Machines("b"));
  EXPECT_TRUE(absl::IsNotFound(cache_.Delete("a")));
  EXPECT_EQ(source_.listings, 3);
}

TEST_F(CacheTest, KeepsTheLastGoodListWhileTheSourceFails) {
  source_.is_down = true;
  EXPECT_FALSE(cache_.List().ok());
  source_.is_down = false;
  now_ = 30s;
  EXPECT_EQ(cache_.List().value(), Machines("a"));
  source_.is_down = true;
  now_ = 60s;
  EXPECT_EQ(cache_.List().value(), Machines("a"));
  const Listing listing = cache_.Fresh();
  EXPECT_EQ(std::tuple(listing.serial, listing.listed_at, listing.error.ok()),
            std::tuple(1, 30s, false));
  EXPECT_EQ(source_.listings, 3);
}

TEST_F(CacheTest, RefreshesOnceHoweverManyAsk) {
  std::vector<std::jthread> askers(8);
  for (std::jthread& asker : askers)
    asker = std::jthread([&] { EXPECT_TRUE(cache_.Contains("a").value()); });
  askers.clear();
  EXPECT_EQ(source_.listings, 1);
}

TEST(SourceTest, ExpandsRangesAndFiltersWholeNames) {
  auto source = std::make_unique<FakeSource>();
  source->minions = Machines(" B ,r{1..2}-{09..10},b,");
  EXPECT_EQ(source->minions, Machines("b,r1-09,r1-10,r2-09,r2-10"));
  EXPECT_EQ(FilterByName(std::move(source), "r1|b|.*-09").value()->List().value(),
            Machines("b,r1-09,r2-09"));
}

class SyncTest : public testing::Test {
 protected:
  // One more complete listing of the one source.
  void List(std::string_view machines) {
    listings_ = {
        {"file", {std::make_shared<const std::vector<Minion>>(Machines(machines)), ++serial_}}};
    Sync();
  }

  void Sync() {
    for (int pass = 0; pass < 3; ++pass) {
      for (Request& write : sync_.Plan(listings_, cluster_.state(), cluster_.core().now().wall))
        cluster_.Write(std::move(write));
      cluster_.Settle();
    }
  }

  std::string HoldOf(std::string_view name) const {
    return Node(name)["metadata"]["annotations"][kHeldAnnotation].text();
  }
  Json Node(std::string_view name) const { return cluster_.Get(Concat("nodes//", name)); }

  std::vector<std::string> TaintsOf(std::string_view name) const {
    std::vector<std::string> keys;
    const Json node = Node(name);
    for (const Json& taint : node["spec"]["taints"].items()) keys.push_back(taint["key"].text());
    return keys;
  }

  TestCluster cluster_;
  MinionSync sync_{{.source_means_ready = true}};
  std::vector<SourceListing> listings_;
  int64_t serial_ = 0;
};

TEST_F(SyncTest, AnUnchangedFleetWritesNothingAndUsersChangesSurvive) {
  cluster_.Create("{kind: Node, metadata: {name: own}}");
  List("a,own");
  EXPECT_THAT(TaintsOf("a"), IsEmpty());
  EXPECT_TRUE(Node("own")["status"]["capacity"].is_null());
  cluster_.Patch("nodes//a",
                 "{spec: {unschedulable: true, taints: [{key: mine, effect: NoSchedule}]}}");
  cluster_.Patch("nodes//a", "{status: {capacity: {x.io/mine: 1}}}", "status");
  cluster_.Settle();
  const Revision quiet = cluster_.state().revision();
  List("a,own");
  EXPECT_EQ(cluster_.state().revision(), quiet);
}

TEST_F(SyncTest, CapacityFollowsTheFlags) {
  sync_ = MinionSync(
      {.capacity = {.cpu_millis = 2500,
                    .other = {{"x.io/gpu", Quantity::Of("2")}},
                    .pods_per_core = 10,
                    .reserved = {{"cpu", Quantity::Of("3")}, {"memory", Quantity::Of("1Gi")}}}});
  List("a");
  EXPECT_EQ(Node("a")["status"]["allocatable"],
            Yaml("{cpu: '0', memory: 2Gi, pods: '30', x.io/gpu: '2'}"));
  EXPECT_THAT(TaintsOf("a"), ElementsAre("node.kubernetes.io/not-ready"));
  sync_ = MinionSync({});
  List("a");
  EXPECT_EQ(Node("a")["status"]["allocatable"], Yaml("{cpu: '1', memory: 3Gi, pods: '110'}"));
}

TEST_F(SyncTest, RemovalTakesThreeListingsInARow) {
  for (const char* listing : {"a,b", "a", "a"}) List(listing);
  EXPECT_THAT(TaintsOf("b"), ElementsAre(kUnlistedTaint));
  List("a,b");
  EXPECT_THAT(TaintsOf("b"), IsEmpty());
  for (const char* listing : {"a", "a"}) List(listing);
  Sync();  // A source that fails adds no listing.
  EXPECT_FALSE(Node("b").is_null());
  List("a");
  EXPECT_TRUE(Node("b").is_null());
}

TEST_F(SyncTest, AGreatLossIsHeld) {
  const std::vector<std::tuple<int, int, bool>> cases = {
      {20, 10, false}, {20, 11, true}, {55, 11, false}, {54, 11, true}, {3, 3, true}};
  for (const auto& [all, lost, is_held] : cases) {
    for (const ObjectPtr& node : cluster_.state().List("nodes/")) cluster_.Delete(node->key);
    List(fmt::format("m{{1..{}}}", all));
    for (int i = 0; i < 5; ++i) List(lost == all ? "" : fmt::format("m{{{}..{}}}", lost + 1, all));
    EXPECT_THAT(cluster_.List("nodes/"), SizeIs(is_held ? all : all - lost))
        << lost << " of " << all;
  }
}

TEST_F(SyncTest, AHoldLastsUntilTheMinionIsListedAgain) {
  List("a,b");
  listings_.clear();
  Sync();
  for (int i = 0; i < 5; ++i) List("a");
  EXPECT_EQ(HoldOf("a"), "");
  EXPECT_EQ(HoldOf("b"), "its source is no longer configured");
}

TEST_F(SyncTest, AMinionWhoseKubeletReportsIsHeldWhateverItsClockSays) {
  List("a,b,c");
  const auto report = [&](std::string_view node, std::string_view time) {
    cluster_.Patch(Concat("nodes//", node),
                   Concat("{status: {capacity: {cpu: 64}, conditions: [{type: Ready, status: "
                          "'True', lastHeartbeatTime: '",
                          time, "'}]}}"),
                   "status");
  };
  report("b", "2001-01-01T00:00:00Z");
  report("c", "2001-01-01T00:00:00Z");
  List("a,b,c");
  EXPECT_EQ(Node("b")["status"]["capacity"]["cpu"], "64");
  List("a");
  report("b", "2001-01-01T00:00:10Z");
  for (int i = 0; i < 5; ++i) List("a");
  EXPECT_EQ(HoldOf("b"), "its kubelet still reports");
  EXPECT_TRUE(Node("c").is_null());
}

}  // namespace
}  // namespace muster
