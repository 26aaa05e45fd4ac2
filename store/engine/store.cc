#include "store/engine/store.h"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <utility>

#include "store/engine/disk.h"
#include "store/engine/switchboard.h"
#include "store/state/recording.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

using Steady = std::chrono::steady_clock;

// A controller's turn is short, so that clients' writes never wait long behind it.
constexpr int kStepsPerTurn = 32;
// Controllers pause when they are this far ahead of the disk.
constexpr size_t kMaxUnsyncedEvents = 8192;

void Fail(std::vector<PendingWrite>& writes, const absl::Status& error) {
  for (PendingWrite& write : writes) write.prepared.outcome = error;
}

Store::Options WithExtensions(Store::Options options) {
  options.rules.applies_extensions = true;
  return options;
}

}  // namespace

Store::Store(Log& log, Log::Recovered recovered, Options options)
    : log_(log),
      options_(WithExtensions(std::move(options))),
      switchboard_(std::make_unique<Switchboard>()),
      uptime_offset_(recovered.uptime - ReadClock().uptime),
      published_(std::move(recovered.state)),
      upkeep_thread_(&Store::RunUpkeep, this, recovered.checkpoint) {}

Store::~Store() {
  Follow();
  switchboard_->Close();
  Stop(stops_upkeep_, upkeep_wakes_, upkeep_thread_);
}

void Store::Lead(Controllers controllers, Replicate replicate) {
  CheckDisk();
  core_.emplace(Snapshot(), options_.rules, Random(), std::move(controllers), Now());
  if (options_.most_state_bytes) core_->LimitState(*options_.most_state_bytes);
  replicate_ = std::move(replicate);
  const std::scoped_lock lock(mutex_);
  stops_core_ = stops_log_ = is_deposed_ = false;
  is_open_ = has_begun_ = true;
  core_thread_ = std::thread(&Store::RunCore, this);
  log_thread_ = std::thread(&Store::RunLog, this);
}

void Store::Follow() {
  if (const std::scoped_lock lock(mutex_); !is_open_.exchange(false)) return;
  switchboard_->Close();
  Stop(stops_core_, core_wakes_, core_thread_);
  Stop(stops_log_, log_wakes_, log_thread_);
  core_.reset();
  switchboard_->Open();
}

void Store::Adopt(std::vector<Event> events) {
  const auto batch = std::make_shared<Batch>(std::move(events), Snapshot());
  for (Event& event : batch->events) event.before = batch->state.Apply(event);
  // The age of history is the leader's to count.
  uptime_offset_ = batch->events.back().time.uptime - ReadClock().uptime;
  StopUnlessOk(log_.Append(batch->events));
  if (!has_failed_) Publish(batch);
  has_begun_ = true;
}

void Store::Stop(bool& flag, std::condition_variable& wakes, std::thread& thread) {
  {
    const std::scoped_lock lock(mutex_);
    flag = true;
  }
  wakes.notify_one();
  thread.join();
}

State Store::Snapshot() const {
  const std::scoped_lock lock(published_mutex_);
  return published_;
}

Moment Store::ReadClock() const {
  if (options_.clock) return options_.clock();
  return {WallNow(), std::chrono::floor<Uptime>(Steady::now().time_since_epoch())};
}

Moment Store::Now() const {
  const Moment reading = ReadClock();
  return {reading.wall, reading.uptime + uptime_offset_.load()};
}

PendingWrite Store::Prepare(Request request) const {
  thread_local Random random;
  const State state = Snapshot();
  if (const std::string_view source = RecordedFrom(state); !source.empty()) {
    return {
        std::move(request),
        {.outcome = ApiError(403, "Forbidden",
                             fmt::format("this is a recording of {}, and is read-only", source))}};
  }
  Prepared prepared = muster::Prepare(state, request, options_.rules, Now().wall, random);
  return {std::move(request), std::move(prepared)};
}

void Store::Submit(std::vector<PendingWrite> writes, Done done) {
  Submission submission{std::move(writes), std::move(done)};
  AwaitsWebhooks(submission) ? Consult(std::move(submission)) : Enqueue(std::move(submission));
}

std::vector<absl::StatusOr<Outcome>> Store::WriteAll(std::vector<Request> requests) {
  std::vector<PendingWrite> writes;
  writes.reserve(requests.size());
  for (Request& request : requests) writes.push_back(Prepare(std::move(request)));
  const auto finished = std::make_shared<std::promise<std::vector<PendingWrite>>>();
  Submit(std::move(writes),
         [finished](std::vector<PendingWrite> done) { finished->set_value(std::move(done)); });
  std::vector<absl::StatusOr<Outcome>> outcomes;
  for (PendingWrite& write : finished->get_future().get())
    outcomes.push_back(std::move(write.prepared.outcome));
  return outcomes;
}

absl::StatusOr<Outcome> Store::Write(Request request) {
  return std::move(WriteAll({std::move(request)}).front());
}

State Store::Subscribe(const std::shared_ptr<Subscriber>& subscriber) {
  const std::scoped_lock lock(published_mutex_);
  subscribers_.push_back(subscriber);
  return published_;
}

void Store::AwaitQuiet() {
  const auto quiet = std::make_shared<std::promise<void>>();
  Enqueue({.done = [quiet](const std::vector<PendingWrite>&) { quiet->set_value(); },
           .awaits_quiet = true});
  quiet->get_future().wait();
}

void Store::Enqueue(Submission submission) {
  std::unique_lock lock(mutex_);
  if (!is_open_) {
    lock.unlock();
    Fail(submission.writes, ApiError(503, "ServiceUnavailable",
                                     "only the leader of a replicated cluster takes writes"));
    return submission.done(std::move(submission.writes));
  }
  inbox_.push_back(std::move(submission));
  lock.unlock();
  core_wakes_.notify_one();
}

void Store::RunCore() {
  pthread_setname_np(pthread_self(), "core");
  std::vector<Submission> arrived;
  std::vector<Submission> committed;
  std::vector<Submission> awaiting_quiet;
  std::unique_lock lock(mutex_);
  while (true) {
    // The log gets work only when it is idle, so a slow disk makes batches larger and no slower.
    const bool has_output =
        !committed.empty() || core_->untaken_events() > 0 || core_->has_inquiries();
    if (has_output && !handover_) {
      handover_ = {std::make_shared<Batch>(core_->TakeEvents(), core_->state()),
                   std::exchange(committed, {}), core_->TakeInquiries()};
      log_wakes_.notify_one();
      continue;
    }
    if (stops_core_ && inbox_.empty() && !has_output) return;
    const bool may_step = !stops_core_ && !has_failed_ && !is_deposed_ &&
                          core_->untaken_events() < kMaxUnsyncedEvents;
    const Uptime next_step = may_step ? core_->NextStep() : Controller::kNever;
    if (const Uptime now = Now().uptime; inbox_.empty() && next_step > now) {
      next_step == Controller::kNever
          ? core_wakes_.wait(lock)
          : void(core_wakes_.wait_for(lock, std::min(next_step - now, options_.upkeep.period)));
      continue;
    }
    arrived.swap(inbox_);
    lock.unlock();

    core_->set_now(Now());
    core_->set_disk_is_full(disk_is_full_);
    for (Submission& submission : arrived) {
      if (submission.resume) std::exchange(submission.resume, {})();
      for (PendingWrite& write : submission.writes) {
        if (!write.is_settled) core_->Commit(write.request, write.prepared);
        write.is_settled = !write.prepared.awaits_webhooks();
      }
      (submission.awaits_quiet ? awaiting_quiet : committed).push_back(std::move(submission));
    }
    arrived.clear();
    if (may_step) core_->RunControllers(kStepsPerTurn);
    if (!awaiting_quiet.empty() && (has_failed_ || core_->NextStep() > core_->now().uptime)) {
      std::ranges::move(std::exchange(awaiting_quiet, {}), std::back_inserter(committed));
    }
    lock.lock();
  }
}

void Store::RunLog() {
  pthread_setname_np(pthread_self(), "log");
  Steady::time_point next_disk_check = Steady::now() + options_.upkeep.period;
  std::unique_lock lock(mutex_);
  while (log_wakes_.wait_until(lock, next_disk_check, [&] { return handover_ || stops_log_; }),
         handover_ || !stops_log_) {
    std::optional<Handover> work = std::move(handover_);  // It stays set until the work is done.
    lock.unlock();
    if (work) Finish(*work);
    if (Steady::now() >= next_disk_check) {
      CheckDisk();
      next_disk_check = Steady::now() + options_.upkeep.period;
    }
    const bool has_worked = std::exchange(work, std::nullopt).has_value();
    lock.lock();
    if (has_worked) {
      handover_.reset();
      core_wakes_.notify_one();
    }
  }
}

void Store::Finish(Handover& work) {
  const std::vector<Event>& events = work.batch->events;
  if (!events.empty() && replicate_ && !is_deposed_) is_deposed_ = !replicate_(events).ok();
  if (!events.empty() && !has_failed_ && !is_deposed_) {
    StopUnlessOk(log_.Append(events));
    if (!has_failed_) Publish(work.batch);
  }
  for (Submission& submission : work.submissions) {
    if (has_failed_) Fail(submission.writes, absl::UnavailableError("the log cannot be written"));
    if (is_deposed_) {
      Fail(submission.writes,
           ApiError(504, "Timeout",
                    "the leader lost its place, so the request may or may not have taken effect"));
    }
    AwaitsWebhooks(submission) ? Consult(std::move(submission))
                               : submission.done(std::move(submission.writes));
  }
  if (has_failed_ || is_deposed_) return;
  for (Inquiry& inquiry : work.inquiries) Ask(std::move(inquiry));
}

void Store::Publish(const std::shared_ptr<const Batch>& batch) {
  State replaced = batch->state;  // Freed once the lock is released.
  const std::scoped_lock lock(published_mutex_);
  std::swap(published_, replaced);
  std::erase_if(subscribers_, [&](const std::weak_ptr<Subscriber>& weak) {
    const std::shared_ptr<Subscriber> subscriber = weak.lock();
    if (subscriber != nullptr) (*subscriber)(batch);
    return subscriber == nullptr;
  });
}

void Store::RunUpkeep(Revision checkpoint) {
  pthread_setname_np(pthread_self(), "upkeep");
  Upkeep upkeep(log_, checkpoint, options_.upkeep);
  while (!has_failed_) {
    const bool has_begun = has_begun_;  // Before the snapshot.
    StopUnlessOk(upkeep.RunRound(Snapshot(), Now().uptime, has_begun));
    std::unique_lock lock(mutex_);
    if (upkeep_wakes_.wait_for(lock, options_.upkeep.period, [&] { return stops_upkeep_; })) return;
  }
}

void Store::CheckDisk() {
  if (options_.free_bytes) disk_is_full_ = options_.free_bytes() < kReservedDiskBytes;
}

// After a failed write or sync nobody knows what the disk holds, so nothing more may be promised.
void Store::StopUnlessOk(const absl::Status& status) {
  if (status.ok() || has_failed_.exchange(true)) return;
  if (options_.on_failure) return options_.on_failure(status);
  spdlog::critical("stopping, because the log cannot be written: {}", MessageOf(status));
  std::_Exit(1);
}

}  // namespace muster
