#include "store/base/text.h"
#include "store/replica/backlog.h"
#include "store/replica/sealer.h"
#include "support.h"

namespace muster {
namespace {

constexpr std::string_view kPassword = "correct-horse";

std::vector<Event> SomeEvents() {
  TestCluster cluster;
  cluster.Create("{kind: ConfigMap, metadata: {name: settings}, data: {k: v}}");
  cluster.Advance(3s);
  cluster.Create(Concat("{kind: Secret, metadata: {name: s}, stringData: {k: ", kPassword, "}}"));
  cluster.Patch("secrets/default/s", "{stringData: {other: value}}");
  cluster.Delete("secrets/default/s");
  cluster.Delete("configmaps/default/settings");
  std::vector<Event> events = cluster.core().TakeEvents();
  events.back().actor = {.name = "collector", .is_controller = true};
  events.back().cause = 1;
  events.front().continues = true;
  return events;
}

auto PartsOf(const Event& event) {
  return std::tuple(event.type, event.revision(), event.object->key, event.object->bytes,
                    event.previous_revision, event.time.wall, event.time.uptime, event.actor.name,
                    event.actor.is_controller, event.cause, event.continues);
}

TEST(SealerTest, AnotherReplicaGetsTheEventsBackWithTheValuesOfSecrets) {
  const std::vector<Event> events = SomeEvents();
  const std::string sealed = Sealer("key").Seal(events);
  const std::vector<Event> unsealed = Sealer("key").Unseal(sealed).value();
  ASSERT_EQ(unsealed.size(), events.size());
  for (size_t i = 0; i < events.size(); ++i) EXPECT_EQ(PartsOf(unsealed[i]), PartsOf(events[i]));
  EXPECT_TRUE(std::ranges::any_of(
      unsealed, [](const Event& event) { return Has(event.object->bytes, kPassword); }));
  EXPECT_FALSE(Has(sealed, kPassword));
}

TEST(SealerTest, NeverSealsTheSameWayTwice) {
  const std::vector<Event> events = SomeEvents();
  EXPECT_NE(Sealer("key").Seal(events), Sealer("key").Seal(events));
}

TEST(SealerTest, RefusesWhatWasChangedCutOrExtended) {
  const Sealer sealer("key");
  const std::string sealed = sealer.Seal(SomeEvents());
  for (size_t i = 0; i < sealed.size(); ++i) {
    std::string changed = sealed;
    changed[i] ^= 1;
    EXPECT_TRUE(absl::IsDataLoss(sealer.Unseal(changed).status())) << i;
    EXPECT_TRUE(absl::IsDataLoss(sealer.Unseal(sealed.substr(0, i)).status())) << i;
  }
  EXPECT_TRUE(absl::IsDataLoss(sealer.Unseal(sealed + "x").status()));
}

TEST(SealerTest, TellsAnotherKeyFromItsOwn) {
  EXPECT_TRUE(absl::IsDataLoss(Sealer("other").Unseal(Sealer("key").Seal(SomeEvents())).status()));
  EXPECT_EQ(Sealer("key").fingerprint(), Sealer("key").fingerprint());
  EXPECT_NE(Sealer("key").fingerprint(), Sealer("other").fingerprint());
}

TEST(BacklogTest, LetsGoOfWhatIsOldOrTooMuch) {
  constexpr Duration kTime = Backlog::kKeptTime;
  constexpr size_t kSlack = 4096;  // For what etcd adds to a batch.
  const struct {
    std::string_view name;
    size_t bytes;  // Of each of three batches, which end at 10, 20 and 30, a second apart.
    Uptime now;
    Revision slowest, want;
  } cases[] = {
      {"just young enough", 1, kTime, 30, 0},
      {"just too old", 1, kTime + 1us, 30, 10},
      {"all too old", 1, 2 * kTime, 30, 30},
      {"old, but partly unread", 1, 2 * kTime, 19, 10},
      {"old, and just read", 1, 2 * kTime, 20, 20},
      {"just small enough", Backlog::kKeptBytes / 3 - kSlack, 2s, 30, 0},
      {"just too large", Backlog::kKeptBytes / 3 + 1, 2s, 30, 10},
      {"large, but unread", Backlog::kMostBytes / 3 - kSlack, 2s, 0, 0},
      {"too large to wait for a reader", Backlog::kMostBytes / 3 + 1, 2s, 0, 10},
  };
  for (const auto& c : cases) {
    Backlog backlog;
    for (int i = 0; i < 3; ++i) backlog.Add(Revision{10} * (i + 1), c.bytes, i * 1s);
    EXPECT_EQ(backlog.TakeExpired(c.slowest, c.now), c.want) << c.name;
    EXPECT_EQ(backlog.TakeExpired(c.slowest, c.now), 0) << c.name << ", again";
  }
}

}  // namespace
}  // namespace muster
