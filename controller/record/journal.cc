#include "controller/record/journal.h"

#include <pthread.h>

#include "store/base/string_map.h"
#include "store/codec/protobuf.h"
#include "store/rules/builtin.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/recording.h"
#include "store/value/api_version.h"
#include "store/value/timestamp.h"
#include "store/write/foreign.h"

namespace muster::record {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxQueuedBytes = size_t{8} << 20;
// Positions that moved without an event wait this long, since an older one is merely slower.
constexpr Duration kIdleSave = 10s;

PendingWrite WriteOf(EventType type, std::shared_ptr<Object> object, const Object* before) {
  const bool is_own =
      Cut(Key::Parse(object->key).resource, '.').second == GroupOf(kInternalVersion);
  const bool is_deletion = type == EventType::kDeleted;
  PendingWrite write;
  write.request.verb = is_deletion ? Verb::kDelete : Verb::kUpdate;
  write.request.actor =
      is_own ? Actor{"recorder", true} : InferActor(before, is_deletion ? nullptr : object.get());
  write.prepared.outcome = Outcome();
  write.prepared.changes.push_back({type, std::move(object)});
  return write;
}

std::vector<PendingWrite> WritesFor(const std::vector<Report>& reports, const State& state) {
  std::vector<PendingWrite> writes;
  StringMap<ObjectPtr> newer;
  for (const auto& [type, object] : reports) {
    ObjectPtr& before = newer.try_emplace(object->key, state.Find(object->key)).first->second;
    // A name that was used again while nobody watched has had two lives.
    if (before != nullptr && before->metadata().uid() != object->metadata().uid()) {
      writes.push_back(WriteOf(EventType::kDeleted, std::make_shared<Object>(*before), nullptr));
      before = nullptr;
    }
    if (type == Report::kGone) {
      if (before != nullptr) writes.push_back(WriteOf(EventType::kDeleted, object, nullptr));
      before = nullptr;
    } else if (before == nullptr || type == Report::kChanged || before->bytes != object->bytes) {
      writes.push_back(WriteOf(before != nullptr ? EventType::kModified : EventType::kAdded, object,
                               before.get()));
      before = object;
    }
  }
  return writes;
}

internal::Gap LastGap(const State& state, const std::string& kind) {
  const ObjectPtr& gap = state.Find(Key{kGaps, "", kind}.ToString());
  return gap != nullptr ? Parse<internal::Gap>(gap->bytes) : internal::Gap();
}

bool HasObjects(const State& state, const std::string& kind) {
  return Contains(state.Kinds(), kind);
}

}  // namespace

Journal::Journal(Store& store, std::filesystem::path file, Positions positions, Fail fail)
    : store_(store),
      file_(std::move(file)),
      fail_(std::move(fail)),
      written_(positions),
      queued_(std::move(positions)),
      thread_(&Journal::Run, this) {}

Journal::~Journal() {
  {
    const std::scoped_lock lock(mutex_);
    stops_ = true;
  }
  has_work_.notify_one();
  thread_.join();
}

void Journal::Add(const std::string& kind, std::optional<Report> report,
                  std::optional<Position> position) {
  std::unique_lock lock(mutex_);
  has_progressed_.wait(lock, [&] { return queued_bytes_ < kMaxQueuedBytes; });
  if (position) {
    queued_.kinds[kind] = *std::move(position);
    has_moved_ = true;
  }
  if (!report) return;
  queued_bytes_ += sizeof(PendingWrite) + report->object->bytes.size();
  queue_.push_back(*std::move(report));
  ++added_reports_;
  has_work_.notify_one();
}

void Journal::MarkGap(const std::string& kind, const std::string& reason) {
  internal::Gap gap;
  gap.mutable_metadata()->set_name(kind);
  SetTime(gap.mutable_metadata()->mutable_creation_timestamp(), WallNow());
  gap.set_reason(reason);
  gap.set_count(LastGap(Settled(), kind).count() + 1);
  if (const std::optional<Position> last = PositionOf(kind); last && last->heard != WallTime())
    SetTime(gap.mutable_since(), last->heard);
  Add(kind, Report{Report::kChanged, std::make_shared<Object>(Key{kGaps, "", kind}.ToString(),
                                                              gap.SerializeAsString())});
}

void Journal::MarkUnfollowed(const std::string& kind, const std::string& reason) {
  const State state = Settled();
  if (HasObjects(state, kind) && LastGap(state, kind).reason() != reason) MarkGap(kind, reason);
}

void Journal::Sweep(const std::string& prefix, const std::function<bool(const Object&)>& kept) {
  Settled().Scan(prefix, {}, [&](const ObjectPtr& object) {
    if (!kept(*object)) Add({}, Report{Report::kGone, std::make_shared<Object>(*object)});
    return true;
  });
}

State Journal::Settled() {
  std::unique_lock lock(mutex_);
  has_progressed_.wait(lock, [&, goal = added_reports_] { return written_reports_ >= goal; });
  return store_.Snapshot();
}

std::optional<Position> Journal::PositionOf(const std::string& kind) {
  const std::scoped_lock lock(mutex_);
  const auto at = queued_.kinds.find(kind);
  return at != queued_.kinds.end() ? std::optional(at->second) : std::nullopt;
}

bool Journal::Knows(const std::string& kind) {
  return PositionOf(kind) || HasObjects(store_.Snapshot(), kind);
}

void Journal::Run() {
  pthread_setname_np(pthread_self(), "journal");
  absl::Status status;
  std::unique_lock lock(mutex_);
  while (!stops_ || !queue_.empty() || has_moved_) {
    has_work_.wait_for(lock, kIdleSave, [&] { return stops_ || !queue_.empty(); });
    if (!std::exchange(has_moved_, false) && queue_.empty()) continue;
    std::vector<Report> reports = std::exchange(queue_, {});
    Positions reached = queued_;
    const uint64_t added = added_reports_;
    queued_bytes_ = 0;
    has_progressed_.notify_all();
    lock.unlock();
    if (status.ok()) {
      status = Write(reports, std::move(reached));
      if (!status.ok()) fail_(status);
    }
    lock.lock();
    written_reports_ = added;
    has_progressed_.notify_all();
  }
}

absl::Status Journal::Write(const std::vector<Report>& reports, Positions reached) {
  const State state = store_.Snapshot();
  std::vector<PendingWrite> writes = WritesFor(reports, state);
  reached.revision =
      writes.empty() ? written_.revision : state.revision() + static_cast<Revision>(writes.size());
  RETURN_IF_ERROR(SavePositions(file_, written_, reached));
  written_ = std::move(reached);
  // One submission reaches the disk as one batch.
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  store_.Submit(std::move(writes), [outcome](const std::vector<PendingWrite>& done) {
    absl::Status status;
    for (const PendingWrite& write : done) status.Update(write.prepared.outcome.status());
    outcome->set_value(status);
  });
  return outcome->get_future().get();
}

}  // namespace muster::record
