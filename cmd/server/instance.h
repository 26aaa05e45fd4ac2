#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <thread>

#include "apiserver/server/api_server.h"
#include "cmd/server/options.h"
#include "store/log/data_folder.h"

namespace muster {

User Administrator();

// `given`, or else $XDG_STATE_HOME/muster.
absl::StatusOr<std::filesystem::path> DataFolderPath(const std::string& given);

// Each kubelet or watch holds a connection, and the usual soft limit is 1,024.
void RaiseFileLimit();

// A control plane on one data folder, with its parts joined. It runs until it is destroyed.
class Instance {
 public:
  // Returns once it listens, and has written the folder's kubeconfig.
  static absl::StatusOr<std::unique_ptr<Instance>> Serve(const ServeOptions& options);

  // For one command on a folder that has no server: it has no socket, controllers or sources.
  static absl::StatusOr<std::unique_ptr<Instance>> Open(DataFolder folder);

  const std::string& url() const { return url_; }
  std::filesystem::path kubeconfig() const { return DataFolder::KubeconfigIn(folder_.path()); }
  Store& store() { return *store_; }
  ApiServer& api() { return *api_; }

 private:
  explicit Instance(DataFolder folder) : folder_(std::move(folder)) {}

  absl::StatusOr<Log::Recovered> Recover();
  absl::Status ReadyLogForServing(Log::Recovered& recovered);
  absl::Status AssembleRecording(Log::Recovered recovered, const ServeOptions& options,
                                 ApiOptions api);
  absl::Status Assemble(Log::Recovered recovered, const ServeOptions& options,
                        Controllers controllers, ApiOptions api, int threads);
  void KeepRenewing(std::shared_ptr<const Authority> authority, std::vector<std::string> names);

  // Each part uses those above it.
  DataFolder folder_;
  std::unique_ptr<Log> log_;
  std::optional<Retention> retention_;  // A command on a folder drops nothing.
  std::atomic<bool> disk_is_full_ = false;
  std::unique_ptr<Store> store_;
  std::unique_ptr<MinionKeeper> keeper_;
  std::jthread prober_;
  std::optional<TlsContext> tls_;
  std::optional<TlsContext> kubelet_tls_;
  std::unique_ptr<ApiServer> api_;
  std::string url_;
  std::jthread renewal_;
  std::jthread kubelet_polling_;
};

}  // namespace muster
