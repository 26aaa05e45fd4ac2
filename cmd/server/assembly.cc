#include "cmd/server/assembly.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "cmd/server/bootstrap.h"
#include "cmd/server/extensions.h"
#include "cmd/server/memory_limit.h"
#include "cmd/server/source_gauges.h"
#include "store/base/text.h"
#include "store/engine/disk.h"
#include "store/log/revision_jump.h"
#include "store/log/verify.h"
#include "store/state/recording.h"

namespace muster {
namespace {

// The core and the log have a thread each. Yet most of a request's work is done on these, so even
// two cores gain from a second.
int ApiThreads() {
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / 2, 2, 16);
}

}  // namespace

Assembly::Result Assembly::ForCommand(const DataFolder& folder) {
  std::unique_ptr<Assembly> parts(new Assembly(folder));
  ASSIGN_OR_RETURN(Log::Recovered recovered, parts->Recover());
  parts->MakeStore(std::move(recovered), nullptr, false);
  if (!IsReplicaFolder(folder.path())) parts->store_->Lead({});
  RETURN_IF_ERROR(parts->MakeIdleKeeper());
  parts->MakeApi({}, 1);
  return parts;
}

Assembly::Result Assembly::ForServer(const DataFolder& folder, const Setup& setup,
                                     const ServerIdentity& identity) {
  const ServeOptions& options = setup.options;
  std::unique_ptr<Assembly> parts(new Assembly(folder));
  ASSIGN_OR_RETURN(Log::Recovered recovered, parts->RecoverForServing());
  StoreReplica::Opening opening;
  if (options.recorded_source) {
    ASSIGN_OR_RETURN(opening.events,
                     BootstrapRecording(recovered.state, recovered.uptime, *options.recorded_source,
                                        options.retention));
  } else if (const std::string_view source = RecordedFrom(recovered.state); !source.empty()) {
    spdlog::warn(
        "this folder is a recording of {}, so it is served read-only, and the flags for "
        "controllers, minions and retention have no effect",
        Printable(source));
  } else {
    parts->duties_.emplace(options, identity);
    ASSIGN_OR_RETURN(opening, parts->OpenTerm(setup, recovered.state, recovered.uptime));
  }
  parts->MakeStore(std::move(recovered), &options, parts->duties_ || options.recorded_source);
  if (!opening.events.empty()) parts->store_->Adopt(std::move(opening.events));
  parts->store_->Lead(std::move(opening.controllers));
  if (!parts->duties_) RETURN_IF_ERROR(parts->MakeIdleKeeper());
  parts->MakeApi(parts->OptionsForServing(setup, identity), ApiThreads());
  if (parts->duties_)
    RETURN_IF_ERROR(parts->duties_->Start(*parts->store_, *parts->api_, setup.cloud.get()));
  parts->api_->Serve(identity.listener(), identity.tls());
  return parts;
}

Assembly::Result Assembly::ForReplica(const DataFolder& folder, const Setup& setup,
                                      const ServerIdentity& identity, Journal& journal,
                                      const Sealer& sealer, StoreReplica::Options options) {
  std::unique_ptr<Assembly> parts(new Assembly(folder));
  Assembly& self = *parts;
  ASSIGN_OR_RETURN(Log::Recovered recovered, self.RecoverForServing());
  if (!RecordedFrom(recovered.state).empty()) return Failure("a recording cannot have replicas");
  self.duties_.emplace(setup.options, identity);
  // Flags that contradict the log must stop it now, and not when it is needed as the leader.
  RETURN_IF_ERROR(self.OpenTerm(setup, recovered.state, recovered.uptime).status());
  if (recovered.state.revision() > 0) options.founding_delay = {};
  self.MakeStore(std::move(recovered), &setup.options, true);

  options.open = [&] {
    return self.OpenTerm(setup, self.store_->Snapshot(), self.store_->Now().uptime);
  };
  options.on_lead = [&] { return self.duties_->Start(*self.store_, *self.api_); };
  options.on_follow = [&] { self.duties_->Stop(); };
  options.on_new_leader = [&] { self.api_->AbandonRelayed(); };
  options.on_cut_off = [&self, also = std::move(options.on_cut_off)] {
    self.api_->EndWatches();
    also();
  };
  self.replica_ = std::make_unique<StoreReplica>(*self.store_, journal, sealer, std::move(options));
  self.MakeApi(self.OptionsForServing(setup, identity), ApiThreads());
  self.api_->Serve(identity.listener(), identity.tls());
  return parts;
}

Assembly::~Assembly() {
  if (duties_) duties_->Stop();
  api_.reset();
  store_.reset();  // Its controllers use the duties' meter and keys.
}

absl::StatusOr<Log::Recovered> Assembly::Recover() {
  absl::StatusOr<std::unique_ptr<Log>> log = Log::Open(folder_.log());
  absl::StatusOr<Log::Recovered> recovered = log.ok() ? (*log)->Recover() : log.status();
  if (log.ok()) log_ = *std::move(log);
  return recovered.ok() ? std::move(recovered)
                        : Within(Concat("cannot read the log in ", folder_.log().string()),
                                 WithAdviceOnDamage(recovered.status()));
}

absl::StatusOr<Log::Recovered> Assembly::RecoverForServing() {
  ASSIGN_OR_RETURN(Log::Recovered recovered, Recover());
  // A start must not grow with the log. In a longer one, a damaged block fails whatever reads it.
  constexpr uint64_t kMostBytesChecked = uint64_t{256} << 20;
  if (log_->SizeBytes() <= kMostBytesChecked)
    RETURN_IF_ERROR(WithAdviceOnDamage(VerifyChecksums(*log_)));
  if (!folder_.HasNote(DataFolder::kRestored)) return recovered;
  // Another copy of the same backup may have been served since this one was restored.
  RETURN_IF_ERROR(JumpRevisions(*log_, recovered, WallNow()));
  const std::filesystem::path note = folder_.path() / DataFolder::kRestored;
  if (unlink(note.c_str()) != 0) return FileError("remove", note);
  return recovered;
}

absl::StatusOr<StoreReplica::Opening> Assembly::OpenTerm(const Setup& setup, const State& state,
                                                         Uptime uptime) {
  const ServeOptions& options = setup.options;
  ASSIGN_OR_RETURN(Settled settled, Bootstrap(state, uptime, options.simulates, setup.policy,
                                              options.retention, options.resources));
  return StoreReplica::Opening{
      std::move(settled.events),
      duties_->MakeControllers(settled.simulates, [this] { return disk_is_full_.load(); })};
}

void Assembly::MakeStore(Log::Recovered recovered, const ServeOptions* serving,
                         bool drops_history) {
  const auto free_bytes = [this] {
    std::error_code unknown;  // Which reads as plenty.
    const uint64_t available = std::filesystem::space(folder_.log(), unknown).available;
    disk_is_full_ = available < kReservedDiskBytes;
    return available;
  };
  Store::Options options{.free_bytes = free_bytes, .upkeep = {.obeys_settings = drops_history}};
  if (serving != nullptr) {
    options.rules = serving->rules;
    options.most_state_bytes = serving->most_state_bytes.value_or(UsableMemoryBytes() / 2);
  }
  store_ = std::make_unique<Store>(*log_, std::move(recovered), std::move(options));
}

absl::Status Assembly::MakeIdleKeeper() {
  ASSIGN_OR_RETURN(idle_keeper_, MinionKeeper::Create({}, *store_));
  return absl::OkStatus();
}

ApiOptions Assembly::OptionsForServing(const Setup& setup, const ServerIdentity& identity) {
  return {.token_key = identity.token_key(),
          .cors = setup.cors,
          .proxy_tls = identity.proxy_tls(),
          .port = identity.port(),
          .meter = duties_ ? duties_->meter() : nullptr,
          .replica = replica_.get(),
          .peer_access = std::bind_front(&ServerIdentity::ForPeers, &identity)};
}

void Assembly::MakeApi(ApiOptions options, int threads) {
  const auto keeper = [this] { return duties_ ? duties_->keeper() : idle_keeper_; };
  options.extensions = MakeExtensions(*store_, keeper, replica_.get());
  if (const bool serves = options.token_key != nullptr; serves)
    LetAnalysesYield(options.extensions);
  options.gauges = [this, keeper] {
    const std::shared_ptr<MinionKeeper> current = keeper();
    return SourceGauges(current != nullptr ? current->Listings() : std::vector<SourceListing>(),
                        store_->Now().uptime);
  };
  api_ = std::make_unique<ApiServer>(*store_, std::move(options), threads);
}

}  // namespace muster
