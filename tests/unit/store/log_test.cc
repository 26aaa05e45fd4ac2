#include "store/log/log.h"

#include "store/base/text.h"
#include "store/log/past.h"
#include "support.h"

namespace muster {
namespace {

std::vector<std::tuple<std::string, Revision, std::string>> Contents(const State& state) {
  std::vector<std::tuple<std::string, Revision, std::string>> contents;
  for (const ObjectPtr& object : state.List(""))
    contents.emplace_back(object->key, object->revision, object->bytes);
  return contents;
}

class LogTest : public testing::Test {
 protected:
  LogTest() { Reopen(); }

  Log::Recovered Reopen() {
    log_.reset();
    log_ = Log::Open(folder_.path()).value();
    return log_->Recover().value();
  }

  void Flush() { ASSERT_EQ(log_->Append(cluster_.core().TakeEvents()), absl::OkStatus()); }

  // Creates, changes or deletes one of a few objects of each kind that the log treats differently.
  void WriteSomething(Random& random) {
    constexpr auto kKinds = std::to_array<std::array<const char*, 3>>({
        {"configmaps", "kind: ConfigMap", "{{data: {{k: '{}'}}}}"},
        {"secrets", "kind: Secret", "{{stringData: {{k: '{}'}}}}"},
        {"leases.coordination.k8s.io", "kind: Lease, apiVersion: coordination.k8s.io/v1",
         "{{metadata: {{labels: {{k: '{}'}}}}}}"},
    });
    const auto [resource, kind, patch] = kKinds.at(random.Below(kKinds.size()));
    const std::string name = fmt::format("o{}", random.Below(4));
    const std::string key = Key{resource, "default", name}.ToString();
    if (cluster_.state().Find(key) == nullptr) {
      cluster_.Create(Concat("{", kind, ", metadata: {name: ", name, "}}"));
    } else {
      random.Below(4) == 0
          ? cluster_.Delete(key)
          : cluster_.Patch(key, fmt::format(fmt::runtime(patch), random.NameSuffix()));
    }
  }

  Uptime now() { return cluster_.core().now().uptime; }

  ScratchFolder folder_;
  std::unique_ptr<Log> log_;
  TestCluster cluster_;
};

TEST_F(LogTest, RecoversTheStateWhateverWasCheckpointedOrDropped) {
  Random random(1);
  for (int step = 0; step < 1500; ++step) {
    WriteSomething(random);
    Flush();
    cluster_.Advance(std::chrono::seconds(random.Below(40)));
    ASSERT_EQ(log_->DropSuperseded(now()), absl::OkStatus());
    if (random.Below(100) == 0) {
      ASSERT_EQ(log_->WriteCheckpoint(cluster_.state()), absl::OkStatus());
    }
    if (random.Below(50) > 0) continue;
    const State recovered = Reopen().state;
    ASSERT_EQ(recovered.revision(), cluster_.state().revision());
    ASSERT_EQ(Contents(recovered), Contents(cluster_.state())) << step;
  }
}

TEST_F(LogTest, RewindsToAnyRevisionOfTheWindowAndNoOlder) {
  Random random(2);
  std::vector<std::pair<State, Uptime>> superseded;
  for (int step = 0; step < 200; ++step) {
    superseded.emplace_back(cluster_.state(), now());
    WriteSomething(random);
    Flush();
    cluster_.Advance(7s);
    ASSERT_EQ(log_->DropSuperseded(now()), absl::OkStatus());
  }
  for (const auto& [past, when] : superseded) {
    const absl::Status recent =
        CheckRecent(*log_, past.revision(), cluster_.state().revision(), now());
    ASSERT_EQ(recent.ok(), now() - when <= kWatchWindow) << past.revision();
    if (recent.ok()) {
      ASSERT_EQ(Contents(Rewind(*log_, cluster_.state(), "", past.revision()).value()),
                Contents(past));
    } else {
      ASSERT_EQ(HttpCodeOf(recent), 410);
    }
  }
}

TEST_F(LogTest, ThePastOutlivesWhatWasDroppedAndHidesSecrets) {
  Random random(3);
  std::vector<State> states;
  for (int step = 0; step < 300; ++step) {
    WriteSomething(random);
    Flush();
    states.push_back(cluster_.state());
    cluster_.Advance(1min);
    ASSERT_EQ(log_->DropSuperseded(now()), absl::OkStatus());
    if (step % 100 == 50) {
      ASSERT_EQ(log_->WriteCheckpoint(cluster_.state()), absl::OkStatus());
    }
  }
  for (const State& past : states) {
    const State read =
        State::Of(log_->ObjectsAt(past.revision(), AnyKind, cluster_.state()).value(), 0);
    for (const ObjectPtr& object : read.List("")) ASSERT_NE(past.Find(object->key), nullptr);
    for (const ObjectPtr& object : past.List("")) {
      ASSERT_NE(read.Find(object->key), nullptr);
      if (object->Is("leases.coordination.k8s.io")) continue;
      ASSERT_EQ(read.Find(object->key)->bytes, log_->Read(object->revision).value()->object->bytes);
    }
  }
}

TEST_F(LogTest, ASupersededSecretIsForgottenAfterTheWindow) {
  cluster_.Create("{kind: Secret, metadata: {name: s}, stringData: {k: old-value}}");
  const Revision first = cluster_.state().revision();
  cluster_.Patch("secrets/default/s", "{stringData: {k: new-value}}");
  Flush();
  const auto shows = [&](Revision revision, SecretValues values) {
    return Has(log_->Next(revision - 1, values).value().value_or(Event()).object->bytes, "-value");
  };
  EXPECT_FALSE(shows(first, SecretValues::kHidden));
  EXPECT_TRUE(shows(first, SecretValues::kShown));
  Reopen();
  ASSERT_EQ(log_->DropSuperseded(now() + 6min), absl::OkStatus());
  EXPECT_FALSE(shows(first, SecretValues::kShown));
  EXPECT_TRUE(shows(first + 1, SecretValues::kShown));
}

}  // namespace
}  // namespace muster
