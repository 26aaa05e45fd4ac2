#include "store/import/log_builder.h"

namespace muster {
namespace {

constexpr size_t kBatchBytes = size_t{4} << 20;

}  // namespace

// Uptime races here, so erasing waits for the end.
LogBuilder::LogBuilder(Log& log)
    : log_(log), upkeep_(log, 0, {.erasure_period = std::chrono::years(100)}) {}

absl::Status LogBuilder::Add(Event event, Object object, bool joins_last) {
  if (joins_last && !batch_.empty()) batch_.back().continues = true;
  if (batch_bytes_ >= kBatchBytes) RETURN_IF_ERROR(Write(!joins_last));

  object.revision = state_.revision() + 1;
  batch_bytes_ += sizeof(Event) + object.key.size() + object.bytes.size();
  event.object = std::make_shared<const Object>(std::move(object));
  if (const ObjectPtr before = state_.Apply(event)) event.previous_revision = before->revision;
  batch_.push_back(std::move(event));
  return absl::OkStatus();
}

absl::Status LogBuilder::Finish() {
  RETURN_IF_ERROR(Write(true));
  return log_.EraseDroppedValues().status();
}

// A batch may split a transaction, since the log is not in use; a checkpoint may not.
absl::Status LogBuilder::Write(bool ends_transaction) {
  if (batch_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(log_.Append(batch_));
  const Uptime now = batch_.back().time.uptime;
  batch_.clear();
  batch_bytes_ = 0;
  return ends_transaction ? upkeep_.RunRound(state_, now) : absl::OkStatus();
}

}  // namespace muster
