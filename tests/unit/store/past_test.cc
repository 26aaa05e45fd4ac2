// Reads of the past, against a plain fold of the same events.
#include "store/log/past.h"

#include "store/state/index.h"
#include "support.h"

namespace muster {
namespace {

using Contents = std::vector<std::tuple<std::string, Revision, std::string>>;

Contents ContentsOf(const std::vector<ObjectPtr>& objects, KindFilter wanted = AnyKind) {
  Contents contents;
  for (const ObjectPtr& object : objects) {
    if (wanted(Key::Parse(object->key).resource))
      contents.emplace_back(object->key, object->revision, object->bytes);
  }
  std::ranges::sort(contents);
  return contents;
}

// A log of random changes to `names` objects of each kind, with the state after each.
class RandomPast {
 public:
  RandomPast(int seed, int events, int names) : random_(seed) {
    for (int i = 0; i < events; ++i) Change(names);
    EXPECT_EQ(log_->Append(events_), absl::OkStatus());
    for (int i = 0; i < seed % 4; ++i)
      EXPECT_EQ(log_->WriteCheckpoint(states_[1 + random_.Below(events)]), absl::OkStatus());
  }

  Log& log() { return *log_; }
  const std::vector<Event>& events() const { return events_; }
  const State& At(Revision revision) const { return states_.at(revision); }
  const State& present() const { return states_.back(); }
  Revision Between(Revision first, Revision last) {
    return first + static_cast<Revision>(random_.Below(last - first + 1));
  }

 private:
  void Change(int names) {
    constexpr auto kKinds = std::to_array<std::string_view>({"pods", "pods.x.io", kLeases});
    State state = states_.back();
    const std::string key = fmt::format(
        "{}/default/a-long-name-{}", kKinds.at(random_.Below(kKinds.size())), random_.Below(names));
    const ObjectPtr before = state.Find(key);
    const std::string node = std::to_string(random_.Below(3));
    events_.push_back({
        .type = before == nullptr       ? EventType::kAdded
                : random_.Below(3) == 0 ? EventType::kDeleted
                                        : EventType::kModified,
        .object = std::make_shared<Object>(key, WithField("", 2, WithField("", 10, node)),
                                           state.revision() + 1),
        .previous_revision = before != nullptr ? before->revision : 0,
        .continues = random_.Below(3) == 0,
    });
    state.Apply(events_.back());
    states_.push_back(std::move(state));
  }

  Random random_;
  ScratchFolder folder_;
  std::unique_ptr<Log> log_ = Log::Open(folder_.path()).value();
  std::vector<Event> events_;
  std::vector<State> states_ = {State()};
};

void ExpectObjectsAt(RandomPast& past, Revision revision) {
  const auto only_pods = [](std::string_view resource) { return resource == kPods; };
  const State& present = past.At(past.Between(revision, past.present().revision()));
  for (const KindFilter wanted : {KindFilter(AnyKind), KindFilter(only_pods)}) {
    ASSERT_EQ(ContentsOf(past.log().ObjectsAt(revision, wanted, present).value()),
              ContentsOf(past.At(revision).List(""), wanted))
        << revision << " seen from " << present.revision();
  }
}

TEST(PastTest, EveryRevisionHasTheObjectsOfAPlainFold) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomPast past(seed, 300, 12);
    for (Revision revision = 0; revision <= 300; ++revision)
      ASSERT_NO_FATAL_FAILURE(ExpectObjectsAt(past, revision));
    EXPECT_TRUE(absl::IsOutOfRange(past.log().ObjectsAt(301, AnyKind, past.present()).status()));
  }
}

TEST(PastTest, ALogThatIsReadOnSeveralThreadsGivesTheSame) {
  for (int seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    RandomPast past(seed, 40'000, 6'000);
    for (int i = 0; i < 5; ++i)
      ASSERT_NO_FATAL_FAILURE(ExpectObjectsAt(past, past.Between(0, 40'000)));
    const State recovered = past.log().Recover().value().state;
    const auto keys = [](const std::vector<ObjectPtr>& objects) {
      std::vector<std::pair<std::string, Revision>> in_order;
      in_order.reserve(objects.size());
      for (const ObjectPtr& object : objects) in_order.emplace_back(object->key, object->revision);
      return in_order;
    };
    EXPECT_EQ(keys(recovered.List("")), keys(past.present().List("")));
    EXPECT_THAT(recovered.ListTerm(PodsOnNode("1")), testing::Not(testing::IsEmpty()));
    EXPECT_EQ(keys(recovered.ListTerm(PodsOnNode("1"))),
              keys(past.present().ListTerm(PodsOnNode("1"))));
  }
}

TEST(PastTest, AKeyHasItsChangesThroughAllItsLives) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomPast past(seed, 300, 12);
    for (Revision last = 0; last <= 300; ++last) {
      const std::string& key = past.events()[past.Between(0, 299)].object->key;
      std::vector<Revision> expected;
      for (const Event& event : past.events()) {
        if (event.object->key == key && event.revision() <= last)
          expected.insert(expected.begin(), event.revision());
      }
      std::vector<Revision> visited;
      ASSERT_EQ(ScanChanges(past.log(), past.At(past.Between(last, 300)), key, last,
                            [&](const Event& event) {
                              visited.push_back(event.revision());
                              return true;
                            }),
                absl::OkStatus());
      ASSERT_EQ(visited, expected) << key << " up to " << last;
    }
  }
}

TEST(PastTest, ATransactionIsFoundFromAnyOfItsEvents) {
  RandomPast past(0, 100, 12);
  std::vector<Revision> transaction;
  for (const Event& event : past.events()) {
    transaction.push_back(event.revision());
    if (event.continues) continue;
    for (const Revision member : transaction) {
      std::vector<Revision> visited;
      ASSERT_EQ(ScanTransaction(past.log(), member,
                                [&](const Event& each) { visited.push_back(each.revision()); }),
                absl::OkStatus());
      EXPECT_EQ(visited, transaction);
    }
    transaction.clear();
  }
}

}  // namespace
}  // namespace muster
