#include "store/engine/upkeep.h"

#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/settings.h"

namespace muster {
namespace {

std::optional<Retention> RetentionIn(const State& state) {
  const ObjectPtr& stored = state.Find(kSettingsKey);
  if (stored == nullptr) return std::nullopt;
  auto settings = Parse<internal::Settings>(stored->bytes);
  return RetentionChoice().SettleIn(settings);
}

}  // namespace

absl::Status Upkeep::RunRound(const State& state, Uptime now, bool may_drop_history) {
  // Once the tail outgrows the state, so that a start costs no more than twice the state's size.
  if (state.revision() - std::max(checkpoint_, log_.floor()) >
      std::max(options_.shortest_checkpoint_tail, static_cast<Revision>(state.size()))) {
    checkpoint_ = state.revision();
    RETURN_IF_ERROR(log_.WriteCheckpoint(state));
  }

  RETURN_IF_ERROR(log_.DropSuperseded(now));
  if (now >= next_erasure_) {
    ASSIGN_OR_RETURN(const bool has_erased, log_.EraseDroppedValues());
    if (has_erased) next_erasure_ = now + options_.erasure_period;
  }

  if (!may_drop_history || now < next_retention_) return absl::OkStatus();
  const std::optional<Retention> retention =
      options_.obeys_settings ? RetentionIn(state) : options_.retention;
  if (!retention) return absl::OkStatus();
  next_retention_ = now + options_.retention_period;
  RETURN_IF_ERROR(FinishRaisingFloor(log_));
  ASSIGN_OR_RETURN(const Revision floor, ChooseFloor(log_, *retention, state.revision(), now));
  return floor > log_.floor() ? RaiseFloor(log_, floor, state) : absl::OkStatus();
}

}  // namespace muster
