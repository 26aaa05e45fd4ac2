// Retention and forgetting, against a plain fold of the same events.
#include "store/log/retention.h"

#include <atomic>
#include <thread>

#include "store/base/files.h"
#include "store/engine/upkeep.h"
#include "store/log/past.h"
#include "store/log/redaction.h"
#include "store/log/revision_jump.h"
#include "store/log/steady.h"
#include "store/log/verify.h"
#include "store/state/index.h"
#include "support.h"

namespace muster {
namespace {

using Versions = std::map<std::string, Revision>;

// A Lease's version depends on which renewals are left, so it only has to be there.
Versions VersionsOf(const std::vector<ObjectPtr>& objects) {
  Versions versions;
  for (const ObjectPtr& object : objects)
    versions[object->key] = object->Is(kLeases) ? 0 : object->revision;
  return versions;
}

class RetentionTest : public testing::Test {
 protected:
  RetentionTest() { Reopen(); }

  Log::Recovered Reopen() {
    upkeep_.reset();
    log_.reset();
    log_ = Log::Open(folder_.path()).value();
    Log::Recovered recovered = log_->Recover().value();
    upkeep_.emplace(*log_, recovered.checkpoint, options_);
    return recovered;
  }

  void Retain(Retention retention) {
    options_.retention = retention;
    Reopen();
  }

  // Appends what the cluster has done, and then lets time pass.
  void Pass(Duration time) {
    const std::vector<Event> events = cluster_.core().TakeEvents();
    ASSERT_EQ(log_->Append(events), absl::OkStatus());
    events_.insert(events_.end(), events.begin(), events.end());
    states_[cluster_.state().revision()] = cluster_.state();
    cluster_.Advance(time);
    ASSERT_EQ(upkeep_->RunRound(cluster_.state(), now()), absl::OkStatus());
  }

  void WriteSomething() {
    constexpr auto kKinds = std::to_array<std::array<std::string_view, 2>>(
        {{"configmaps", "ConfigMap"},
         {"secrets", "Secret"},
         {kLeases, "Lease, apiVersion: coordination.k8s.io/v1"}});
    const auto [resource, kind] = kKinds.at(random_.Below(kKinds.size()));
    const std::string name = fmt::format("o{}", random_.Below(4));
    const std::string key = Key{resource, "default", name}.ToString();
    if (cluster_.state().Find(key) == nullptr) {
      cluster_.Create(Concat("{kind: ", kind, ", metadata: {name: ", name, "}}"));
    } else if (random_.Below(5) == 0) {
      cluster_.Delete(key);
    } else if (resource == kLeases && random_.Below(3) == 0) {
      cluster_.Patch(key, Concat("{spec: {holderIdentity: '", random_.NameSuffix(), "'}}"));
    } else {
      cluster_.Patch(key, Concat("{metadata: {labels: {k: '", random_.NameSuffix(), "'}}}"));
    }
  }

  void ExpectThePast() {
    const State& present = cluster_.state();
    ASSERT_EQ(Verify(*log_, present).status(), absl::OkStatus());
    for (const auto& [revision, state] : states_) {
      const auto objects = log_->ObjectsAt(revision, AnyKind, present);
      ASSERT_EQ(absl::IsOutOfRange(objects.status()), revision < log_->floor()) << revision;
      if (revision < log_->floor()) continue;
      ASSERT_EQ(VersionsOf(objects.value()), VersionsOf(state.List(""))) << revision;
    }
  }

  std::vector<Revision> ChangesOf(std::string_view key) {
    std::vector<Revision> changes;
    EXPECT_EQ(ScanChanges(*log_, cluster_.state(), key, cluster_.state().revision(),
                          [&](const Event& event) {
                            changes.insert(changes.begin(), event.revision());
                            return true;
                          }),
              absl::OkStatus());
    return changes;
  }

  // The family of Secret values is not compressed, and neither are write-ahead files.
  bool FolderHolds(std::string_view text) const {
    return std::ranges::any_of(
        std::filesystem::directory_iterator(folder_.path()),
        [&](const auto& file) { return Has(ReadFile(file.path()).value_or(""), text); });
  }

  Uptime now() { return cluster_.core().now().uptime; }

  ScratchFolder folder_;
  Random random_{1};
  UpkeepOptions options_{.shortest_checkpoint_tail = 30};
  std::unique_ptr<Log> log_;
  std::optional<Upkeep> upkeep_;
  TestCluster cluster_;
  std::vector<Event> events_;
  std::map<Revision, State> states_;
};

TEST_F(RetentionTest, KeepsTheStateAndAllThatIsYoungEnough) {
  Retain({.age = 40min});
  for (int step = 1; step <= 300; ++step) {
    WriteSomething();
    Pass(std::chrono::seconds(random_.Below(60)));
    if (const Revision floor = log_->floor(); floor > 0) {
      ASSERT_GT(now() - events_[floor - 1].time.uptime, 40min);
      ASSERT_LT(now() - events_[floor].time.uptime, 48min);
    }
    if (step % 50 != 0) continue;
    ASSERT_NO_FATAL_FAILURE(ExpectThePast());
    const Revision floor = log_->floor();
    ASSERT_EQ(VersionsOf(Reopen().state.List("")), VersionsOf(cluster_.state().List("")));
    ASSERT_EQ(log_->floor(), floor);
  }
  ASSERT_GT(log_->floor(), 100);

  for (const char* key : {"configmaps/default/o0", "configmaps/default/o1", "secrets/default/o2"}) {
    std::vector<Revision> expected;
    if (const ObjectPtr base = states_.at(log_->floor()).Find(key)) expected = {base->revision};
    for (const Event& event : std::span(events_).subspan(log_->floor())) {
      if (event.object->key == key) expected.push_back(event.revision());
    }
    EXPECT_EQ(ChangesOf(key), expected) << key;
  }
}

TEST_F(RetentionTest, SizeSparesTheWatchWindowAndThenFreesTheDisk) {
  constexpr int64_t kLimit = 1 << 20;
  Retain({.bytes = kLimit});
  cluster_.Create("{kind: ConfigMap, metadata: {name: m}}");
  for (int i = 0; i < 200; ++i) {
    std::string noise;
    while (noise.size() < 30'000) noise += random_.Uid();
    cluster_.Patch("configmaps/default/m", Concat("{data: {k: '", noise, "'}}"));
  }
  Pass(kWatchWindow);
  EXPECT_EQ(log_->floor(), 0);
  EXPECT_GT(log_->SizeBytes(), 5 * kLimit);
  Pass(1min);
  EXPECT_THAT(cluster_.state().revision() - log_->floor(),
              testing::AllOf(testing::Gt(20), testing::Lt(40)));
  Reopen();
  EXPECT_LT(log_->SizeBytes(), 3 * kLimit / 2);
  ExpectThePast();
}

TEST_F(RetentionTest, AQuietClusterKeepsOnlyItsState) {
  Retain({.age = 1h});
  for (int i = 0; i < 50; ++i) WriteSomething();
  cluster_.Create("{kind: ConfigMap, metadata: {name: last}}");
  Pass(2h);
  const Revision newest = cluster_.state().revision();
  EXPECT_EQ(log_->floor(), newest);
  EXPECT_EQ(HttpCodeOf(CheckRecent(*log_, newest - 1, newest, now())), 410);
  EXPECT_THAT(MessageOf(log_->Next(0).status()), testing::HasSubstr(fmt::format("to {}", newest)));
  EXPECT_EQ(Reopen().state.revision(), newest);
  WriteSomething();
  Pass(1s);
  ExpectThePast();
}

TEST_F(RetentionTest, AReaderThatRacesWithItIsRightOrRefused) {
  for (int i = 0; i < 200; ++i) {
    WriteSomething();
    Pass(1s);
  }
  const State present = cluster_.state();
  const std::jthread reader([&](const std::stop_token& stop) {
    for (Random random(2); !stop.stop_requested();) {
      const auto past =
          states_.lower_bound(log_->floor() + static_cast<Revision>(random.Below(20)));
      const auto objects = log_->ObjectsAt(past->first, AnyKind, present);
      if (absl::IsOutOfRange(objects.status())) continue;
      ASSERT_EQ(objects.status(), absl::OkStatus());
      ASSERT_EQ(VersionsOf(*objects), VersionsOf(past->second.List("")));
    }
  });
  for (Revision floor = 10; floor < 150; floor += 7)
    ASSERT_EQ(RaiseFloor(*log_, floor, present), absl::OkStatus());
}

TEST_F(RetentionTest, AReadThatItOvertakesIsMadeAgain) {
  for (int i = 0; i < 60; ++i) {
    WriteSomething();
    Pass(1s);
  }
  std::vector<Revision> starts;
  const absl::StatusOr<std::optional<Event>> first = ReadSteadily(*log_, [&] {
    starts.push_back(log_->floor());
    if (starts.size() == 1) RaiseFloor(*log_, 30, cluster_.state()).IgnoreError();
    return log_->Next(starts.back());
  });
  ASSERT_GT(log_->floor(), 0);
  EXPECT_THAT(starts, testing::ElementsAre(0, log_->floor()));
  EXPECT_EQ(first.value().value_or(Event()).revision(), log_->floor() + 1);
}

TEST_F(RetentionTest, ALeaseKeepsItsChangesOfHolder) {
  constexpr std::string_view kKey = "leases.coordination.k8s.io/default/l";
  cluster_.Create("{kind: Lease, apiVersion: coordination.k8s.io/v1, metadata: {name: l}}");
  const Revision first = cluster_.state().revision();
  for (const char* spec : {"leaseDurationSeconds: 1", "holderIdentity: b",
                           "leaseDurationSeconds: 2", "leaseDurationSeconds: 3"})
    cluster_.Patch(kKey, Concat("{spec: {", spec, "}}"));
  Pass(1s);
  EXPECT_THAT(ChangesOf(kKey), testing::SizeIs(5));
  Pass(1h);
  EXPECT_THAT(ChangesOf(kKey), testing::ElementsAre(first, first + 2, first + 4));
  EXPECT_EQ(State::Of(log_->ObjectsAt(first + 3, AnyKind, cluster_.state()).value(), 0)
                .Find(kKey)
                ->revision,
            first + 2);
}

TEST_F(RetentionTest, OldSecretValuesLeaveEveryFileOfAQuietLog) {
  for (const bool is_in_table : {false, true}) {
    cluster_.Create(
        R"({kind: Secret, stringData: {k: first-value}, metadata: {name: s, annotations: {
        kubectl.kubernetes.io/last-applied-configuration: first-value,
        other.io/original: '{"stringData":{"k":"first-value"}}'}}})");
    Pass(1s);
    if (is_in_table) Reopen();
    cluster_.Patch("secrets/default/s",
                   "{metadata: {annotations: null}, stringData: {k: second-value}}");
    Pass(1s);
    ASSERT_TRUE(FolderHolds("first-value"));
    Pass(20min);
    EXPECT_FALSE(FolderHolds("first-value"));
    EXPECT_TRUE(FolderHolds("second-value"));
    cluster_.Delete("secrets/default/s");
    Pass(20min);
    EXPECT_FALSE(FolderHolds("second-value"));
  }
  const Event past = *log_->Read(cluster_.state().revision() - 2, SecretValues::kShown).value();
  EXPECT_TRUE(IsRedactedSecret(*past.object));
  EXPECT_FALSE(Has(past.object->bytes, "-value"));
}

TEST_F(RetentionTest, ARestartDoesNotBringWhatWasDroppedBackIntoTheWindow) {
  cluster_.Create("{kind: Secret, metadata: {name: s}, stringData: {k: a}}");
  cluster_.Patch("secrets/default/s", "{stringData: {k: b}}");
  Pass(6min);
  const Revision newest = cluster_.state().revision();
  const Uptime uptime = Reopen().uptime;
  EXPECT_EQ(HttpCodeOf(CheckRecent(*log_, newest - 2, newest, uptime)), 410);
}

TEST_F(RetentionTest, DropsHistoryAcrossAJump) {
  for (int i = 0; i < 50; ++i) WriteSomething();
  Pass(1s);
  Log::Recovered recovered = Reopen();
  EXPECT_FALSE(JumpRevisions(*log_, recovered, WallTime(1h)).ok());
  ASSERT_EQ(JumpRevisions(*log_, recovered, std::chrono::sys_days(std::chrono::year(2030) / 1 / 1)),
            absl::OkStatus());
  const State& present = recovered.state;
  EXPECT_EQ(log_->ObjectsAt(present.revision() / 2, AnyKind, present).value().size(),
            cluster_.state().size());
  Upkeep upkeep(*log_, present.revision(), {.retention = Retention{.age = 1h}});
  ASSERT_EQ(upkeep.RunRound(present, recovered.uptime + 2h), absl::OkStatus());
  EXPECT_EQ(log_->floor(), present.revision());
  EXPECT_EQ(Verify(*log_, present).status(), absl::OkStatus());
}

TEST_F(RetentionTest, VerifyFindsABrokenChainAndAFalseCheckpoint) {
  cluster_.Create("{kind: ConfigMap, metadata: {name: m}}");
  Pass(1s);
  State wrong = cluster_.state();
  wrong.Set("configmaps/default/m", nullptr);
  ASSERT_EQ(log_->WriteCheckpoint(wrong), absl::OkStatus());
  EXPECT_THAT(MessageOf(Verify(*log_, cluster_.state()).status()),
              testing::HasSubstr("checkpoint"));
  ASSERT_EQ(log_->WriteCheckpoint(cluster_.state()), absl::OkStatus());

  cluster_.Patch("configmaps/default/m", "{data: {k: v}}");
  std::vector<Event> events = cluster_.core().TakeEvents();
  events[0].previous_revision = 1;
  ASSERT_EQ(log_->Append(events), absl::OkStatus());
  EXPECT_THAT(MessageOf(Verify(*log_, cluster_.state()).status()),
              testing::HasSubstr("does not continue"));
}

}  // namespace
}  // namespace muster
