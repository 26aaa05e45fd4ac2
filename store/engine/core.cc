#include "store/engine/core.h"

#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"

namespace muster {
namespace {

constexpr Duration kLifeOfAnswers = std::chrono::minutes(1);

// About the memory that it takes, with its places in the trees and in controllers.
int64_t WeightOf(const Object* object) {
  constexpr int64_t kOverhead = 512;
  return object != nullptr ? std::ssize(object->key) + std::ssize(object->bytes) + kOverhead : 0;
}

std::string FingerprintOf(const Request& request) {
  return fmt::format("{} {} {} {} {} {}", static_cast<int>(request.verb), request.key().ToString(),
                     request.subresource != nullptr ? request.subresource->name : "",
                     request.deletion.uid, ToText(request.patch), request.body);
}

}  // namespace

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

absl::StatusOr<Outcome> Core::Write(Request request, Later later) {
  Prepared prepared = PrepareAndApply(request, nullptr);
  if (prepared.awaits_webhooks()) {
    // It was worked out from this version, and must not undo what is written meanwhile.
    const ObjectPtr& current = state_.Find(request.key().ToString());
    if (request.verb == Verb::kUpdate && current != nullptr)
      request.body = WithVersion(request.body, current->revision);
    Defer(std::move(request), std::move(prepared.dialogue), std::move(later));
  }
  if (running_ == nullptr) Notify();
  return std::move(prepared.outcome);
}

void Core::Defer(Request request, std::shared_ptr<Dialogue> dialogue, Later later) {
  auto resume = [this, request = std::move(request), dialogue,
                 later = std::move(later)](bool is_answered) mutable {
    Prepared prepared = is_answered
                            ? PrepareAndApply(request, dialogue)
                            : Prepared{.outcome = absl::UnavailableError("the server is stopping")};
    Notify();
    if (prepared.awaits_webhooks())
      return Defer(std::move(request), std::move(dialogue), std::move(later));
    if (later) later(std::move(prepared.outcome));
  };
  inquiries_.push_back({std::move(dialogue), std::move(resume)});
}

absl::Status Core::WriteTogether(std::vector<Request> requests) {
  if (forgets_at_ <= now_.uptime) {
    absl::erase_if(consultations_, [&](const auto& each) {
      return each.second.since + kLifeOfAnswers < now_.uptime;
    });
    forgets_at_ = now_.uptime + kLifeOfAnswers;
  }
  // A snapshot makes the next write copy its path, and a single write needs none.
  std::optional<State> before = requests.size() > 1 ? std::optional(state_) : std::nullopt;
  const size_t first = events_.size();
  const int64_t bytes_before = state_bytes_;
  absl::Status status;
  // It goes on past a write that awaits webhooks, so that all are asked at once.
  for (size_t i = 0; i < requests.size() && (status.ok() || IsAwaitingWebhooks(status)); ++i)
    status.Update(TryWithAnswers(requests[i]));
  if (!consultations_.empty() && !IsAwaitingWebhooks(status)) {
    for (const Request& request : requests) consultations_.erase(FingerprintOf(request));
  }
  if (!status.ok()) {
    if (before) state_ = *std::move(before);
    events_.resize(first);
    state_bytes_ = bytes_before;
    return status;
  }
  for (size_t i = first; i + 1 < events_.size(); ++i) events_[i].continues = true;
  if (running_ == nullptr) Notify();
  return absl::OkStatus();
}

absl::Status Core::TryWithAnswers(Request& request) {
  const auto earlier =
      consultations_.empty() ? consultations_.end() : consultations_.find(FingerprintOf(request));
  const bool is_known = earlier != consultations_.end();
  if (is_known && earlier->second.dialogue == nullptr) return AwaitingWebhooks();
  const Prepared prepared = PrepareAndApply(request, is_known ? earlier->second.dialogue : nullptr);
  if (!prepared.awaits_webhooks()) return prepared.outcome.status();
  const std::string fingerprint = FingerprintOf(request);
  consultations_[fingerprint] = {nullptr, now_.uptime};
  inquiries_.push_back(
      {prepared.dialogue, [this, fingerprint, dialogue = prepared.dialogue](bool is_answered) {
         is_answered ? void(consultations_[fingerprint] = {dialogue, now_.uptime})
                     : void(consultations_.erase(fingerprint));
       }});
  return AwaitingWebhooks();
}

Prepared Core::PrepareAndApply(Request& request, std::shared_ptr<Dialogue> dialogue) {
  if (running_ != nullptr) request.actor = {std::string(running_->name()), true};
  Prepared prepared = Prepare(state_, request, options_, now_.wall, random_, std::move(dialogue));
  Apply(request, prepared);
  return prepared;
}

void Core::Inject(EventType type, Object object, Actor actor) {
  Prepared prepared;
  prepared.changes.push_back({type, std::make_shared<Object>(std::move(object))});
  Apply({.actor = std::move(actor)}, prepared);
  Notify();
}

void Core::Commit(const Request& request, Prepared& prepared) {
  if (!prepared.reads.HoldsIn(state_))
    prepared = Prepare(state_, request, options_, now_.wall, random_, prepared.dialogue);
  Apply(request, prepared);
  Notify();
}

void Core::LimitState(int64_t most_bytes) {
  most_state_bytes_ = most_bytes;
  state_bytes_ = 0;
  state_.Scan({}, {}, [&](const ObjectPtr& object) {
    state_bytes_ += WeightOf(object.get());
    return true;
  });
}

absl::Status Core::CheckRoom(const Request& request, const Prepared& prepared) const {
  if (request.verb == Verb::kDelete) return absl::OkStatus();
  for (const Change& change : prepared.changes) {
    const int64_t weight = WeightOf(change.object.get());
    if (!disk_is_full_ && (!most_state_bytes_ || state_bytes_ + weight <= *most_state_bytes_))
      continue;
    const ObjectPtr& before = state_.Find(change.object->key);
    const int64_t growth = weight - WeightOf(before.get());
    if (growth <= 0) continue;
    if (disk_is_full_)
      return ApiError(
          507, "InsufficientStorage",
          "the disk that holds the data folder is nearly full; only deletions are accepted");
    if (state_bytes_ + growth >
        *most_state_bytes_ + (before != nullptr ? *most_state_bytes_ / 8 : 0))
      return ApiError(507, "InsufficientStorage",
                      fmt::format("the cluster's objects have reached their limit of {} MiB; "
                                  "delete some, or raise --max-state-size",
                                  *most_state_bytes_ >> 20));
  }
  return absl::OkStatus();
}

void Core::Apply(const Request& request, Prepared& prepared) {
  if (absl::Status room = CheckRoom(request, prepared); !room.ok()) {
    prepared.outcome = std::move(room);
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
    state_bytes_ += WeightOf(event.after()) - WeightOf(event.before.get());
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
