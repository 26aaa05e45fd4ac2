#include "cmd/client/folder_copy.h"
#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/idle.h"
#include "store/base/text.h"

namespace muster {
namespace {

absl::Status Backup(Session& session, const std::string& to) {
  const std::filesystem::path keys = DataFolder::PkiIn(session.folder);
  const bool has_keys = !session.folder.empty() && std::filesystem::exists(keys);
  Revision revision = 0;
  const auto copy = [&](const DataFolder& draft) -> absl::Status {
    ASSIGN_OR_RETURN(revision, FetchLog(*session.client, draft.log()));
    if (has_keys) RETURN_IF_ERROR(CopyFiles(keys, draft.pki()));
    return draft.Note(DataFolder::kBackup);
  };
  RETURN_IF_ERROR(MakeWholeFolder(to, [&](const DataFolder& draft) {
    return WithAdviceOnDamage(session.is_in_process ? copy(draft)
                                                    : RunWhenIdle([&] { return copy(draft); }));
  }));
  if (!session.PrintData(Json::Object({{"revision", revision}, {"keys", has_keys}}))) {
    fmt::print("Backed up revision {} to {}, {}\n", revision, Printable(to),
               has_keys ? "with the cluster's keys" : "without keys");
  }
  return absl::OkStatus();
}

}  // namespace

void AddBackup(Command& program) {
  Command command =
      program.Add("backup", "Copy the log as it is at one moment; with --data-dir, the keys too",
                  {"muster backup /backups/monday --data-dir /var/lib/muster",
                   "muster backup monday --kubeconfig admin.kubeconfig"});
  auto& to = command.Keep<std::string>();
  command.Text("to", "", to, "A new folder, on this machine").Required();
  command.Asks([&to](Session& session) { return Backup(session, to); });
}

}  // namespace muster
