#include "proof/local_server.h"

#include "controller/scheduler/scheduler.h"

namespace muster::proof {

using namespace std::chrono_literals;

LocalServer::LocalServer(FaultyDisk& disk, const ManualClock& clock) : disk_(disk), clock_(clock) {
  disk_.set_on_halt([this] { DropConnections(); });
}

LocalServer::~LocalServer() {
  disk_.set_on_halt(nullptr);
  // The store's threads may yet meet a fault, and must then find no transport.
  std::unique_lock lock(mutex_);
  const std::unique_ptr<LocalTransport> transport = std::move(transport_);
  lock.unlock();
}

absl::Status LocalServer::Start(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(log_, Log::Open(folder, disk_.env()));
  ASSIGN_OR_RETURN(Log::Recovered recovered, log_->Recover());
  Controllers controllers;
  controllers.push_back(std::make_unique<Scheduler>());
  store_ = std::make_unique<Store>(*log_, std::move(recovered), StoreOptions());
  store_->Lead(std::move(controllers));
  api_ = std::make_unique<ApiServer>(*store_, ApiOptions(), 2);
  const std::scoped_lock lock(mutex_);
  transport_ = std::make_unique<LocalTransport>(*api_);
  if (is_dead_) transport_->Cut();
  return absl::OkStatus();
}

void LocalServer::Kill() {
  DropConnections();
  disk_.Halt();
}

void LocalServer::DropConnections() {
  const std::scoped_lock lock(mutex_);
  is_dead_ = true;
  if (transport_ != nullptr) transport_->Cut();
}

Store::Options LocalServer::StoreOptions() {
  return {
      .free_bytes = [this] { return disk_is_nearly_full_ ? 0 : uint64_t{1} << 40; },
      .upkeep = {.period = 2ms,
                 .shortest_checkpoint_tail = 20,
                 .retention = Retention{.age = kRetention}},
      .clock = [this] { return clock_.Now(); },
      .on_failure =
          [this](const absl::Status&) {
            has_given_up_ = true;
            Kill();
          },
  };
}

}  // namespace muster::proof
