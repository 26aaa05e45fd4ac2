#pragma once

#include <memory>

#include "apiserver/server/api_server.h"
#include "cmd/server/options.h"
#include "store/log/data_folder.h"

namespace muster {

User Administrator();

// `given`, or else $XDG_STATE_HOME/muster.
absl::StatusOr<std::filesystem::path> DataFolderPath(const std::string& given);

// Each kubelet or watch holds a connection, and the usual soft limit is 1,024.
void RaiseFileLimit();

// A control plane on one data folder. It runs until it is destroyed.
class Instance {
 public:
  using OnFailure = std::function<void(absl::Status)>;

  // Returns once it listens, and has written the folder's kubeconfig. Only with `on_failure` can it
  // be a replica, which calls that from another thread if it cannot go on.
  static absl::StatusOr<std::unique_ptr<Instance>> Serve(const ServeOptions& options,
                                                         OnFailure on_failure = {});

  // For one command on a folder that has no server: it has no socket, controllers or sources.
  static absl::StatusOr<std::unique_ptr<Instance>> Open(DataFolder folder);

  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  const std::string& url() const;
  std::filesystem::path kubeconfig() const { return DataFolder::KubeconfigIn(folder_.path()); }
  // These two are not for a replica.
  Store& store();
  ApiServer& api();

 private:
  struct Parts;

  explicit Instance(DataFolder folder);

  DataFolder folder_;
  const std::unique_ptr<Parts> parts_;
};

}  // namespace muster
