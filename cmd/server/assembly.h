#pragma once

#include <atomic>

#include "cmd/server/duties.h"
#include "store/replica/replica.h"

namespace muster {

// The parts of a control plane that stand on one log, joined. Each `For` makes them for one use.
// Their arguments must outlive the result.
class Assembly {
 public:
  using Result = absl::StatusOr<std::unique_ptr<Assembly>>;

  // What the flags and their files say.
  struct Setup {
    ServeOptions options;
    std::optional<std::string> policy;
    Cors cors;
    std::shared_ptr<CloudSource> cloud;
  };

  // It has no socket, controllers or sources, and drops no history.
  static Result ForCommand(const DataFolder& folder);
  static Result ForServer(const DataFolder& folder, const Setup& setup,
                          const ServerIdentity& identity);
  // It refuses requests until `replica()` is run. Its options get the rest of their functions here.
  static Result ForReplica(const DataFolder& folder, const Setup& setup,
                           const ServerIdentity& identity, Journal& journal, const Sealer& sealer,
                           StoreReplica::Options options);

  Assembly(const Assembly&) = delete;
  Assembly& operator=(const Assembly&) = delete;
  ~Assembly();

  Store& store() { return *store_; }
  ApiServer& api() { return *api_; }
  StoreReplica& replica() { return *replica_; }

 private:
  explicit Assembly(const DataFolder& folder) : folder_(folder) {}

  absl::StatusOr<Log::Recovered> Recover();
  absl::StatusOr<Log::Recovered> RecoverForServing();
  absl::StatusOr<StoreReplica::Opening> OpenTerm(const Setup& setup, const State& state,
                                                 Uptime uptime);
  // `serving` is nullptr for a command.
  void MakeStore(Log::Recovered recovered, const ServeOptions* serving, bool drops_history);
  absl::Status MakeIdleKeeper();
  void MakeApi(ApiOptions options, int threads);
  ApiOptions OptionsForServing(const Setup& setup, const ServerIdentity& identity);

  // Each part uses those above it.
  const DataFolder& folder_;
  std::unique_ptr<Log> log_;
  std::atomic<bool> disk_is_full_ = false;
  std::unique_ptr<Store> store_;
  std::optional<Duties> duties_;
  std::shared_ptr<MinionKeeper> idle_keeper_;  // In place of that of the duties.
  std::unique_ptr<StoreReplica> replica_;
  std::unique_ptr<ApiServer> api_;
};

}  // namespace muster
