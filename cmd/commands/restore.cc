#include "cmd/client/folder_copy.h"
#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/text.h"
#include "store/log/revision_jump.h"
#include "store/log/verify.h"

namespace muster {
namespace {

// Returns the revision that the backup had.
absl::StatusOr<Revision> VerifyAndJump(const DataFolder& draft) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(draft.log()));
  ASSIGN_OR_RETURN(Log::Recovered recovered, log->Recover());
  RETURN_IF_ERROR(Verify(*log, recovered.state).status());
  const Revision revision = recovered.state.revision();
  RETURN_IF_ERROR(JumpRevisions(*log, recovered, WallNow()));
  return revision;
}

absl::StatusOr<int> Restore(const std::filesystem::path& from, const std::string& data_dir) {
  if (data_dir.empty()) return BadInput("give --data-dir, the new folder to restore into");
  RETURN_IF_ERROR(DataFolder::CheckCopiable(from));
  const bool has_keys = std::filesystem::exists(DataFolder::PkiIn(from));
  Revision revision = 0;
  const auto copy = [&](const DataFolder& draft) -> absl::Status {
    RETURN_IF_ERROR(CopyFiles(DataFolder::LogIn(from), draft.log()));
    if (has_keys) RETURN_IF_ERROR(CopyFiles(DataFolder::PkiIn(from), draft.pki()));
    const absl::StatusOr<Revision> restored = VerifyAndJump(draft);
    if (!restored.ok()) return Within(Concat("cannot restore ", from.string()), restored.status());
    revision = *restored;
    return draft.Note(DataFolder::kRestored);
  };
  RETURN_IF_ERROR(MakeWholeFolder(data_dir, copy));
  fmt::print("Restored revision {} into {}\n", revision, Printable(data_dir));
  if (!has_keys) {
    PrintMessage(
        "the backup has no keys, so the first start makes new ones and old kubeconfigs and tokens "
        "stop working; to keep them, copy the old pki/ into the folder first");
  }
  return 0;
}

}  // namespace

void AddRestore(Command& program) {
  Command command = program.Add("restore", "Make a new data folder from a backup",
                                {"muster restore /backups/monday --data-dir /var/lib/muster"});
  auto& from = command.Keep<std::string>();
  command.Text("from", "", from, "What `muster backup` made").Required();
  const std::string& data_dir = command.DataDir("The new folder");
  command.Runs([&] { return Restore(from, data_dir); });
}

}  // namespace muster
