#include "cmd/server/replication.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <cstdio>

#include "cmd/client/folder_copy.h"
#include "store/base/text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// A copy of pki/ is meant to join, so it lets a first replica that is started beside it go first.
constexpr Duration kFoundingDelay = 2s;
constexpr Duration kLongestStart = 4s;

void Remove(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace

Replication::Replication(const DataFolder& folder, const Assembly::Setup& setup,
                         const ServerIdentity& identity, std::unique_ptr<Etcd> etcd,
                         std::string_view secret)
    : folder_(folder),
      setup_(setup),
      identity_(identity),
      etcd_(std::move(etcd)),
      sealer_(secret),
      journal_(*etcd_, sealer_, setup.options.etcd.prefix) {}

absl::StatusOr<std::unique_ptr<Replication>> Replication::Start(
    const DataFolder& folder, const Assembly::Setup& setup, const ServerIdentity& identity,
    std::unique_ptr<Etcd> etcd, bool had_keys, std::function<void(absl::Status)> on_failure) {
  // With both keys in it, a copy of pki/ that lacks one is refused, and signs no stray tokens.
  ASSIGN_OR_RETURN(const std::string authority, ReadTextFile(folder.pki() / "ca.key"));
  ASSIGN_OR_RETURN(const std::string accounts, ReadTextFile(folder.pki() / "accounts.key"));
  std::unique_ptr<Replication> result(new Replication(folder, setup, identity, std::move(etcd),
                                                      Concat(Trim(authority), Trim(accounts))));
  Replication& self = *result;
  self.thread_ = std::jthread(
      [&self, had_keys, on_failure = std::move(on_failure)](const std::stop_token& stop) {
        const absl::Status status = self.Run(had_keys ? kFoundingDelay : 0s, stop);
        if (!status.ok() && !self.EndStart(status)) on_failure(status);
      });
  std::unique_lock lock(self.mutex_);
  self.changed_.wait_for(lock, kLongestStart, [&] { return self.start_.has_value(); });
  self.start_ = self.start_.value_or(absl::OkStatus());
  const absl::Status status = *self.start_;
  lock.unlock();
  RETURN_IF_ERROR(status);
  return result;
}

bool Replication::EndStart(const absl::Status& status) {
  const std::scoped_lock lock(mutex_);
  if (start_) return false;
  start_ = status;
  changed_.notify_all();
  return true;
}

absl::Status Replication::Run(Duration founding_delay, const std::stop_token& stop) {
  const std::stop_callback hurry(stop, [this] { etcd_->Hurry(); });
  while (true) {
    Remove(copy_path());
    ASSIGN_OR_RETURN(
        std::unique_ptr<Assembly> parts,
        Assembly::ForReplica(folder_, setup_, identity_, journal_, sealer_,
                             {.folder = folder_.path(),
                              .url = identity_.advertised_url(),
                              .founding_delay = founding_delay,
                              .on_present = [this] { EndStart(absl::OkStatus()); },
                              .on_cut_off = [this] { EndStart(absl::OkStatus()); },
                              .copy_from = std::bind_front(&Replication::CopyFrom, this)}));
    ASSIGN_OR_RETURN(const StoreReplica::Ending ending, parts->replica().Run(stop));
    if (ending == StoreReplica::Ending::kStopped) return absl::OkStatus();
    parts.reset();
    RETURN_IF_ERROR(TakeCopy());
  }
}

absl::Status Replication::CopyFrom(const std::string& url, const std::stop_token& stop) const {
  Remove(copy_path());
  RETURN_IF_ERROR(MakePrivateFolder(copy_path()));
  PeerAccess access = identity_.ForPeers();
  const std::unique_ptr<Client> peer =
      MakeHttpsClient({.url = url,
                       .authority = std::move(access.authority),
                       .server_name = std::string(kPeerName),
                       .certificate = std::move(access.certificate),
                       .key = std::move(access.key),
                       .is_peer = true});
  ASSIGN_OR_RETURN(const Revision revision, FetchLog(*peer, copy_path(), stop));
  spdlog::info("copied the log up to revision {} from {}", revision, Printable(url));
  return SyncAll(copy_path());
}

// In one step, so that a crash leaves one whole log or the other.
absl::Status Replication::TakeCopy() const {
  if (renameat2(AT_FDCWD, copy_path().c_str(), AT_FDCWD, folder_.log().c_str(), RENAME_EXCHANGE) !=
      0)
    return FileError("replace", folder_.log());
  return SyncAll(folder_.path());
}

}  // namespace muster
