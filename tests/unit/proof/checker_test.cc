// The checker on small histories: a good one, and one for each way of spoiling it.
#include "proof/checker.h"

#include "support.h"

namespace muster::proof {
namespace {

using enum Action;
using enum Rule;

const std::string kMap = "configmaps/a";
const std::string kMaps(kConfigMapKeys);
const std::string kPod = "pods/p";

Change Added(Version version) { return {EventType::kAdded, std::move(version)}; }
Change Modified(Version version) { return {EventType::kModified, std::move(version)}; }

// One operation after another. It starts with a ConfigMap that is created and updated, and ends
// with an audit that shows `log`.
struct Script {
  Script() {
    Add({kCreate, kMap, 0, "one"}, {kCreated, {first}});
    Add({kUpdate, kMap, 1, "two"}, {kOk, {second}});
  }

  Operation& Add(Question question, Answer answer) {
    const Instant called = {++tick, served};
    return history.operations.emplace_back(std::move(question), std::move(answer), called,
                                           Instant{++tick, served});
  }

  void Audit() { Add({kAudit}, {.status = kOk, .changes = log}); }

  Revision next() const { return log.back().version.revision + 1; }

  Version CreatePod(const std::string& key, const std::string& gang = "") {
    const Version pod = {key, next(), key, {.value = key, .gang = gang}};
    log.push_back(Added(pod));
    Add({.action = kCreate, .key = key, .token = key, .gang = gang}, {kCreated, {pod}});
    return pod;
  }

  void Schedule(Version pod, const std::string& node) {
    pod.revision = next();
    pod.fields.node = node;
    log.push_back(Modified(pod));
  }

  void ScheduleGang(int members) {
    std::vector<Version> pods;
    pods.reserve(kGangSize);
    for (int i = 0; i < kGangSize; ++i) pods.push_back(CreatePod(kPod + std::to_string(i), "gang"));
    for (int i = 0; i < members; ++i) Schedule(pods[i], "north");
  }

  std::vector<Rule> Broken() {
    Audit();
    Tally tally;
    std::vector<Rule> rules;
    for (const Violation& violation : Check(history, tally)) rules.push_back(violation.rule);
    return rules;
  }

  const Version first = {kMap, 1, "uid", {"one"}};
  const Version second = {kMap, 2, "uid", {"two"}};
  const Version third = {kMap, 3, "uid", {"three"}};
  const Change deletion = {EventType::kDeleted, {kMap, 3, "uid", {"two"}}};
  std::vector<Change> log = {Added(first), Modified(second)};
  History history = {.retention = 1h};
  int64_t tick = 0;
  Duration served{};
};

struct Case {
  std::string_view name;
  std::optional<Rule> broken;
  void (*play)(Script&);
};

void Expect(std::initializer_list<Case> cases) {
  for (const Case& each : cases) {
    Script script;
    each.play(script);
    if (each.broken) {
      EXPECT_THAT(script.Broken(), testing::Contains(*each.broken)) << each.name;
    } else {
      EXPECT_THAT(script.Broken(), testing::IsEmpty()) << each.name;
    }
  }
}

constexpr std::nullopt_t kNone = std::nullopt;

TEST(CheckerTest, MatchesWritesWithTheLog) {
  Expect({
      {"nothing more", kNone, [](Script&) {}},
      {"an acknowledged write is gone", kLostWrite, [](Script& s) { s.log.pop_back(); }},
      {"an acknowledged delete is gone", kLostWrite,
       [](Script& s) {
         s.Add({kDelete, kMap}, {kOk, {{.uid = "uid"}}});
       }},
      {"a change from nowhere", kUnexplained,
       [](Script& s) { s.log.push_back(Modified(s.third)); }},
      {"a deletion from nowhere", kUnexplained, [](Script& s) { s.log.push_back(s.deletion); }},
      {"a refused write took effect", kUnexplained,
       [](Script& s) {
         s.Add({kUpdate, kMap, 1, "three"}, {kConflict});
         s.log.push_back(Modified(s.third));
       }},
      {"a stale update got through", kWrongWrite,
       [](Script& s) {
         s.Add({kUpdate, kMap, 1, "three"}, {kOk, {s.third}});
         s.log.push_back(Modified(s.third));
       }},
      {"a patch brought back an old value", kWrongWrite,
       [](Script& s) {
         const Version patched = {kMap, 3, "uid", {"one", "mark"}};
         s.Add({kPatch, kMap, 0, "mark"}, {kOk, {patched}});
         s.log.push_back(Modified(patched));
       }},
      {"a later write came first", kOutOfOrder,
       [](Script& s) {
         std::swap(s.history.operations[0].called, s.history.operations[1].called);
         std::swap(s.history.operations[0].returned, s.history.operations[1].returned);
       }},
  });
}

TEST(CheckerTest, LetsACutOffWriteHappenOrNotButNeverBoth) {
  Expect({
      {"it did not happen", kNone,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {});
       }},
      {"it happened late", kNone,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {});
         s.Add({kGet, kMap}, {kOk, {s.second}});
         s.log.push_back(Modified(s.third));
       }},
      {"a delete happened", kNone,
       [](Script& s) {
         s.Add({kDelete, kMap}, {});
         s.log.push_back(s.deletion);
       }},
      {"it was read and then lost", kWrongRead,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {});
         s.Add({kGet, kMap}, {kOk, {s.third}});
       }},
      {"a refusal showed it and it was lost", kWrongRefusal,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {});
         s.Add({kUpdate, kMap, 2, "four"}, {kConflict});
       }},
      {"the log showed it and it was lost", kUndone,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {});
         s.log.push_back(Modified(s.third));
         s.Audit();
         s.log.pop_back();
       }},
      {"it was read and then not", kOutOfOrder,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {});
         s.Add({kGet, kMap}, {kOk, {s.third}});
         s.Add({kGet, kMap}, {kOk, {s.second}});
         s.log.push_back(Modified(s.third));
       }},
  });
}

TEST(CheckerTest, HoldsReadsToTheModel) {
  Expect({
      {"a stale get", kOutOfOrder,
       [](Script& s) {
         s.Add({kGet, kMap}, {kOk, {s.first}});
       }},
      {"an old get that overlaps the update", kNone,
       [](Script& s) {
         s.Add({kGet, kMap}, {kOk, {s.first}}).called.tick = 3;
       }},
      {"a stale list", kOutOfOrder,
       [](Script& s) {
         s.Add({kList, kMaps}, {.status = kOk, .objects = {s.first}, .revision = 1});
       }},
      {"an exact list", kNone,
       [](Script& s) {
         s.Add({kList, kMaps, 1}, {.status = kOk, .objects = {s.first}, .revision = 1});
       }},
      {"the present as the past", kWrongRead,
       [](Script& s) {
         s.Add({kPastList, kMaps, 1}, {.status = kOk, .objects = {s.second}, .revision = 1});
       }},
      {"a list that lacks an object", kWrongRead,
       [](Script& s) {
         s.Add({kList, kMaps}, {.status = kOk, .revision = 2});
       }},
  });
}

TEST(CheckerTest, WantsAReasonForEachRefusal) {
  Expect({
      {"a stale update", kNone,
       [](Script& s) {
         s.Add({kUpdate, kMap, 1, "x"}, {kConflict});
       }},
      {"a fresh update", kWrongRefusal,
       [](Script& s) {
         s.Add({kUpdate, kMap, 2, "x"}, {kConflict});
       }},
      {"a server error", kWrongRefusal,
       [](Script& s) {
         s.Add({kList, kMaps}, {500});
       }},
      {"a disk with room", kWrongRefusal,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "x"}, {kDiskFull});
       }},
      {"a delete on a full disk", kWrongRefusal,
       [](Script& s) {
         s.history.full_disk = {{0, 100}};
         s.Add({kDelete, kMap}, {kDiskFull});
       }},
      {"a single server is unavailable", kWrongRefusal,
       [](Script& s) {
         s.Add({kUpdate, kMap, 0, "three"}, {kUnavailable});
       }},
      {"a replica is unavailable", kNone,
       [](Script& s) {
         s.history.may_be_unavailable = true;
         s.Add({kUpdate, kMap, 0, "three"}, {kUnavailable});
       }},
      {"a replica is unavailable, but makes the write", kUnexplained,
       [](Script& s) {
         s.history.may_be_unavailable = true;
         s.Add({kUpdate, kMap, 0, "three"}, {kUnavailable});
         s.log.push_back(Modified(s.third));
       }},
      {"a watch within the window", kWrongRefusal,
       [](Script& s) {
         s.served = kWatchWindow - 1s;
         s.Add({kWatch, kMaps, 1}, {kGone});
       }},
      {"a watch beyond the window", kNone,
       [](Script& s) {
         s.served = kWatchWindow + 1s;
         s.Add({kWatch, kMaps, 1}, {kGone});
       }},
      {"a watch from the newest revision", kWrongRefusal,
       [](Script& s) {
         s.served = kWatchWindow + 1s;
         s.Add({kWatch, kMaps, 2}, {kGone});
       }},
  });
}

TEST(CheckerTest, LetsOnlyOldHistoryGo) {
  static constexpr auto kDropAfter = [](Script& s, Duration age) {
    s.Audit();
    s.served = age;
    s.log.erase(s.log.begin());
  };
  Expect({
      {"an old event", kNone, [](Script& s) { kDropAfter(s, 61min); }},
      {"a young event", kErased, [](Script& s) { kDropAfter(s, 59min); }},
      {"a young past", kErased,
       [](Script& s) {
         s.Add({kPastList, kMaps, 1}, {kGone});
       }},
      {"an old event from the middle", kErased,
       [](Script& s) {
         s.CreatePod(kPod);
         s.Audit();
         s.served = 61min;
         s.log.erase(s.log.begin() + 1);
       }},
  });
}

TEST(CheckerTest, HoldsWatchesToTheLog) {
  static constexpr auto kSee = [](Script& s, std::vector<Change> events) {
    s.Add({kWatch, kMaps}, {.status = kOk, .changes = std::move(events)});
  };
  Expect({
      {"all", kNone, [](Script& s) { kSee(s, s.log); }},
      {"not yet all", kNone, [](Script& s) { kSee(s, {s.log[0]}); }},
      {"a gap", kWrongWatch, [](Script& s) { kSee(s, {s.log[1]}); }},
      {"a repeat", kWrongWatch,
       [](Script& s) {
         kSee(s, {s.log[0], s.log[0]});
       }},
      {"a swap", kWrongWatch,
       [](Script& s) {
         kSee(s, {s.log[1], s.log[0]});
       }},
      {"what never was", kWrongWatch,
       [](Script& s) {
         kSee(s, {s.log[0], s.log[1], s.deletion});
       }},
  });
}

TEST(CheckerTest, KeepsBindingsSingleAndGangsWhole) {
  Expect({
      {"a whole gang", kNone, [](Script& s) { s.ScheduleGang(kGangSize); }},
      {"part of a gang", kSplitTransaction, [](Script& s) { s.ScheduleGang(kGangSize - 1); }},
      {"a write within a gang", kSplitTransaction,
       [](Script& s) {
         s.ScheduleGang(1);
         s.CreatePod(kPod);
       }},
      {"a list within a gang", kSplitTransaction,
       [](Script& s) {
         s.ScheduleGang(kGangSize);
         s.Add({kList, kMaps}, {.status = kOk, .objects = {s.second}, .revision = s.next() - 2});
       }},
      {"a pod on two nodes", kBoundTwice,
       [](Script& s) {
         const Version pod = s.CreatePod(kPod);
         s.Schedule(pod, "north");
         s.Schedule(pod, "south");
       }},
  });
}

}  // namespace
}  // namespace muster::proof
