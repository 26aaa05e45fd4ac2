#include "apiserver/history/past_states.h"

#include "store/base/text.h"
#include "store/custom/custom_resource.h"
#include "store/log/steady.h"

namespace muster {
namespace {

constexpr size_t kMaxStates = 32;
constexpr size_t kMaxObjects = 500'000;  // In all; the state in use may have more.
constexpr Duration kIdleLife = std::chrono::minutes(1);
// An age names a later revision at each request. This near, a kept state is brought forwards.
constexpr Revision kNear = 4096;

}  // namespace

absl::StatusOr<State> PastStates::Objects(Revision revision, std::string_view kind) {
  return Find(revision, {std::string(kind)});
}

absl::StatusOr<State> PastStates::Definitions(Revision revision) {
  return Find(revision, {std::string(kDefinitions), std::string(kForeignKinds)});
}

absl::StatusOr<State> PastStates::Find(Revision revision, const Kinds& kinds) {
  expiry_ = loop_.After(kIdleLife, [this] { kept_.clear(); });
  auto nearest = kept_.end();
  Revision distance = kNear;
  for (auto each = kept_.begin(); each != kept_.end(); ++each) {
    const Revision behind = revision - each->state.revision();
    if (each->kinds != kinds || behind < 0 || behind >= distance) continue;
    nearest = each;
    distance = behind;
  }
  if (distance == 0) {
    kept_.splice(kept_.begin(), kept_, nearest);
    return nearest->state;
  }

  const State* earlier = nearest != kept_.end() ? &nearest->state : nullptr;
  ASSIGN_OR_RETURN(State state,
                   ReadSteadily(store_.log(), [&] { return Build(revision, kinds, earlier); }));
  size_t states = 1;
  size_t objects = state.size();
  kept_.remove_if([&](const Kept& each) {
    objects += each.state.size();
    return ++states > kMaxStates || objects > kMaxObjects;
  });
  kept_.push_front({kinds, state});
  return state;
}

absl::StatusOr<State> PastStates::Build(Revision revision, const Kinds& kinds,
                                        const State* earlier) const {
  const Log& log = store_.log();
  const auto is_wanted = [&](std::string_view kind) { return Contains(kinds, kind); };
  if (earlier == nullptr || earlier->revision() < log.floor()) {
    ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects,
                     log.ObjectsAt(revision, is_wanted, store_.Snapshot()));
    return State::Of(std::move(objects), revision);
  }
  State state = *earlier;
  RETURN_IF_ERROR(
      log.Scan(state.revision(), revision, SecretValues::kHidden, [&](const Event& event) {
        if (is_wanted(Key::Parse(event.object->key).resource)) state.Apply(event);
        return true;
      }));
  state.set_revision(revision);
  return state;
}

}  // namespace muster
