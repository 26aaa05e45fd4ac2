#include "apiserver/rest/lister.h"

#include "apiserver/rest/list_query.h"
#include "store/log/past.h"

namespace muster {
namespace {

// A pin keeps objects alive that have since been replaced, so there are few and they are brief.
// A slower client's state is rebuilt from the log.
constexpr size_t kMaxPins = 32;
constexpr Duration kPinLife = std::chrono::seconds(30);

}  // namespace

absl::StatusOr<std::optional<HttpResponse>> Lister::List(const Call& call, Pace pace) {
  ASSIGN_OR_RETURN(const ListQuery query, ListQuery::Of(call));
  ASSIGN_OR_RETURN(const std::optional<State> state,
                   StateAt(query.revision(), query.prefix(), pace));
  if (!state) return std::nullopt;
  ASSIGN_OR_RETURN(std::optional<ListQuery::Page> page, query.Answer(*state, pace));
  if (!page) return std::nullopt;
  if (page->has_more) Keep(*state, query.prefix());
  return std::move(page->response);
}

// Revision 0 is the newest.
absl::StatusOr<std::optional<State>> Lister::StateAt(Revision revision, const std::string& prefix,
                                                     Pace pace) {
  State newest = store_.Snapshot();
  const Uptime now = store_.Now().uptime;
  {
    const std::scoped_lock lock(mutex_);
    while (!pins_.empty() && pins_.front().until < now) pins_.pop_front();
    for (const Pin& pin : pins_) {
      if (pin.state.revision() == revision && prefix.starts_with(pin.prefix)) return pin.state;
    }
  }
  if (revision == 0 || revision == newest.revision()) return newest;
  RETURN_IF_ERROR(CheckReached(revision, newest.revision()));
  if (pace == Pace::kBrief) return std::nullopt;
  RETURN_IF_ERROR(CheckRecent(store_.log(), revision, newest.revision(), now));
  ASSIGN_OR_RETURN(State past, Rewind(store_.log(), std::move(newest), prefix, revision));
  return past;
}

void Lister::Keep(const State& state, const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(pins_, [&](const Pin& pin) {
        return pin.state.revision() == state.revision() && pin.prefix == prefix;
      }))
    return;
  if (pins_.size() == kMaxPins) pins_.pop_front();
  pins_.push_back({state, prefix, store_.Now().uptime + kPinLife});
  loop_.Post([this] { expiry_ = loop_.After(kPinLife, [this] { DropPins(); }); });
}

void Lister::DropPins() {
  std::deque<Pin> dropped;  // Freed once the lock is released.
  const std::scoped_lock lock(mutex_);
  dropped.swap(pins_);
}

}  // namespace muster
