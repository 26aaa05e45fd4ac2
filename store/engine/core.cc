#include "store/engine/core.h"

#include <utility>

namespace muster {

Core::Core(State state, RuleOptions options, Random random, Controllers controllers, Moment now)
    : state_(std::move(state)),
      options_(options),
      random_(random),
      controllers_(std::move(controllers)),
      now_(now) {
  if (controllers_.empty()) return;
  state_.Scan({}, {}, [&](const ObjectPtr& object) {
    const Event event{.type = EventType::kAdded, .object = object, .time = now_};
    for (const auto& controller : controllers_) controller->Observe(event, state_);
    return true;
  });
}

absl::StatusOr<Outcome> Core::Write(Request request) {
  absl::StatusOr<Outcome> outcome = PrepareAndApply(request);
  if (running_ == nullptr) Notify();
  return outcome;
}

absl::Status Core::WriteTogether(std::vector<Request> requests) {
  // A snapshot makes the next write copy its path, and a single write needs none.
  if (requests.size() == 1) return Write(std::move(requests.front())).status();
  State before = state_;
  const size_t first = events_.size();
  for (Request& request : requests) {
    if (absl::Status status = PrepareAndApply(request).status(); !status.ok()) {
      state_ = std::move(before);
      events_.resize(first);
      return status;
    }
  }
  for (size_t i = first; i + 1 < events_.size(); ++i) events_[i].continues = true;
  if (running_ == nullptr) Notify();
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Core::PrepareAndApply(Request& request) {
  if (running_ != nullptr) request.actor = {std::string(running_->name()), true};
  Prepared prepared = Prepare(state_, request, options_, now_.wall, random_);
  Apply(request, prepared);
  return std::move(prepared.outcome);
}

void Core::Inject(EventType type, Object object, Actor actor) {
  Prepared prepared;
  prepared.changes.push_back({type, std::make_shared<Object>(std::move(object))});
  Apply({.actor = std::move(actor)}, prepared);
  Notify();
}

void Core::Commit(const Request& request, Prepared& prepared) {
  if (!prepared.reads.HoldsIn(state_))
    prepared = Prepare(state_, request, options_, now_.wall, random_);
  Apply(request, prepared);
  Notify();
}

void Core::Apply(const Request& request, Prepared& prepared) {
  const auto grows = [&](const Change& change) {
    const ObjectPtr& before = state_.Find(change.object->key);
    return before == nullptr || change.object->bytes.size() > before->bytes.size();
  };
  if (disk_is_full_ && request.verb != Verb::kDelete &&
      std::ranges::any_of(prepared.changes, grows)) {
    prepared.outcome =
        ApiError(507, "InsufficientStorage",
                 "the disk that holds the data folder is nearly full; only deletions are accepted");
    return;
  }
  for (Change& change : prepared.changes) {
    change.object->revision = state_.revision() + 1;
    Event& event = events_.emplace_back(Event{
        .type = change.type,
        .object = std::move(change.object),
        .time = now_,
        .actor = request.actor,
        .cause = request.cause,
        .continues = &change != &prepared.changes.back(),
    });
    event.before = state_.Apply(event);
    if (event.before != nullptr) event.previous_revision = event.before->revision;
  }
}

void Core::Notify() {
  for (; observed_events_ < events_.size(); ++observed_events_) {
    for (const auto& controller : controllers_)
      controller->Observe(events_[observed_events_], state_);
  }
}

void Core::RunControllers(int steps) {
  for (const auto& controller : controllers_) {
    running_ = controller.get();
    for (int i = 0; i < steps && controller->NextStep() <= now_.uptime; ++i) {
      controller->Step(*this);
      Notify();
    }
  }
  running_ = nullptr;
}

Uptime Core::NextStep() const {
  Uptime next = Controller::kNever;
  for (const auto& controller : controllers_) next = std::min(next, controller->NextStep());
  return next;
}

std::vector<Event> Core::TakeEvents() {
  observed_events_ = 0;
  return std::exchange(events_, {});
}

}  // namespace muster
