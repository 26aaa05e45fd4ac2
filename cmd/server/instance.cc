#include "cmd/server/instance.h"

#include <sys/resource.h>

#include "cmd/server/replication.h"
#include "controller/scheduler/policy/policy_file.h"

namespace muster {
namespace {

absl::StatusOr<Assembly::Setup> ReadSetup(const ServeOptions& options) {
  Assembly::Setup setup{options};
  ASSIGN_OR_RETURN(setup.cloud, Duties::Check(options));
  if (options.scheduler_config) {
    ASSIGN_OR_RETURN(setup.policy, ReadSchedulerConfig(*options.scheduler_config));
  }
  ASSIGN_OR_RETURN(setup.cors, Cors::Allowing(options.allowed_origins));
  return setup;
}

}  // namespace

// Each uses those above it.
struct Instance::Parts {
  Assembly::Setup setup;
  std::unique_ptr<ServerIdentity> identity;
  std::unique_ptr<Assembly> assembly;
  std::unique_ptr<Replication> replication;  // In place of the assembly.
};

User Administrator() { return {"admin", {std::string(kMastersGroup)}}; }

absl::StatusOr<std::filesystem::path> DataFolderPath(const std::string& given) {
  if (!given.empty()) return given;
  if (const std::string_view state = Environment("XDG_STATE_HOME"); !state.empty())
    return std::filesystem::path(state) / "muster";
  if (const std::string_view home = Environment("HOME"); !home.empty())
    return std::filesystem::path(home) / ".local/state/muster";
  return BadInput("give --data-dir, since neither XDG_STATE_HOME nor HOME is set");
}

void RaiseFileLimit() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

Instance::Instance(DataFolder folder)
    : folder_(std::move(folder)), parts_(std::make_unique<Parts>()) {}
Instance::~Instance() = default;

absl::StatusOr<std::unique_ptr<Instance>> Instance::Serve(const ServeOptions& options,
                                                          OnFailure on_failure) {
  // What can be wrong with the flags comes first, so that a failed start leaves no folder behind.
  ASSIGN_OR_RETURN(Assembly::Setup setup, ReadSetup(options));
  ASSIGN_OR_RETURN(const std::filesystem::path path, DataFolderPath(options.data_dir));
  RETURN_IF_ERROR(DataFolder::CheckUnserved(path));
  std::unique_ptr<Etcd> etcd;
  if (!options.etcd.servers.empty()) {
    if (!on_failure) return BadInput("--etcd-servers is for `muster serve` alone");
    ASSIGN_OR_RETURN(etcd, Etcd::Open(options.etcd));
  } else if (IsReplicaFolder(path)) {
    return Failure(
        "the data folder {0} is a replica's, so give --etcd-servers. To leave its cluster for "
        "good, "
        "run `muster restore {0} --data-dir NEW`",
        path.string());
  }
  ASSIGN_OR_RETURN(Listener listener, Listener::Open(options.listen));

  ASSIGN_OR_RETURN(DataFolder claimed, DataFolder::ClaimForServer(path));
  std::unique_ptr<Instance> instance(new Instance(std::move(claimed)));
  const DataFolder& folder = instance->folder_;
  Parts& parts = *instance->parts_;
  parts.setup = std::move(setup);
  const bool had_keys = std::filesystem::exists(folder.pki());
  ASSIGN_OR_RETURN(parts.identity, ServerIdentity::Load(folder, std::move(listener), options));
  if (etcd != nullptr) {
    ASSIGN_OR_RETURN(parts.replication,
                     Replication::Start(folder, parts.setup, *parts.identity, std::move(etcd),
                                        had_keys, std::move(on_failure)));
  } else {
    ASSIGN_OR_RETURN(parts.assembly, Assembly::ForServer(folder, parts.setup, *parts.identity));
  }
  RETURN_IF_ERROR(parts.identity->WriteKubeconfig());
  return instance;
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Open(DataFolder folder) {
  std::unique_ptr<Instance> instance(new Instance(std::move(folder)));
  ASSIGN_OR_RETURN(instance->parts_->assembly, Assembly::ForCommand(instance->folder_));
  return instance;
}

const std::string& Instance::url() const { return parts_->identity->url(); }
Store& Instance::store() { return parts_->assembly->store(); }
ApiServer& Instance::api() { return parts_->assembly->api(); }

}  // namespace muster
