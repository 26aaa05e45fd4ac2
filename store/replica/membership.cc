// A cluster's name has three parts: its keys, the end of the log that founded it, and a random one.
#include "store/replica/membership.h"

#include "store/base/files.h"
#include "store/base/text.h"

namespace muster {
namespace {

std::filesystem::path NoteIn(const std::filesystem::path& folder) { return folder / "REPLICA"; }

}  // namespace

bool IsReplicaFolder(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::exists(NoteIn(folder), error);
}

absl::StatusOr<std::string> Membership::Join(Journal& journal) {
  ASSIGN_OR_RETURN(Journal::Head head, journal.ReadHead());
  if (IsReplicaFolder(folder_)) {
    ASSIGN_OR_RETURN(const std::string noted, ReadFile(NoteIn(folder_)));
    RETURN_IF_ERROR(Check(Trim(noted), head));
    return head.cluster;
  }
  const Revision own = store_.Snapshot().revision();
  ASSIGN_OR_RETURN(const std::string origin, Origin());
  if (head.cluster.empty()) {
    RETURN_IF_ERROR(journal.Found({Concat(keys_, "/", origin, "/", Random().Uid()), own}));
    ASSIGN_OR_RETURN(head, journal.ReadHead());
  }
  if (!head.cluster.starts_with(Concat(keys_, "/"))) {
    return Failure(
        "this etcd belongs to a cluster with other keys; to join it, start from a folder that "
        "holds "
        "only a copy of that cluster's pki/");
  }
  if (own > 0 && !head.cluster.starts_with(Concat(keys_, "/", origin, "/"))) {
    return Failure(
        "this etcd belongs to a cluster that did not start from this folder's history; to join it, "
        "start from a folder that holds only pki/");
  }
  RETURN_IF_ERROR(ReplaceFile(NoteIn(folder_), head.cluster + "\n"));
  return head.cluster;
}

absl::Status Membership::Check(std::string_view cluster, const Journal::Head& head) const {
  const std::string advice = fmt::format(
      "; check --etcd-servers. If its etcd is lost, `muster restore {} --data-dir NEW` makes a "
      "folder that can start alone, or on an empty etcd",
      folder_.string());
  if (head.cluster != cluster) {
    return Failure(
        "this folder is a replica of a cluster that is not in this etcd, which holds {}{}",
        head.cluster.empty() ? "none" : "another", advice);
  }
  if (const Revision own = store_.Snapshot().revision(); head.revision < own) {
    return Failure("etcd has gone back to revision {}, but this folder has {}{}", head.revision,
                   own, advice);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Membership::Origin() const {
  const Revision newest = store_.Snapshot().revision();
  ASSIGN_OR_RETURN(const std::optional<Event> last, store_.log().Read(newest));
  return fmt::format("{}@{}", newest, last.value_or(Event()).time.wall.time_since_epoch().count());
}

}  // namespace muster
