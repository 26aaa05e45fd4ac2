#include "cmd/client/folder_copy.h"
#include "cmd/client/print.h"
#include "cmd/commands/commands.h"
#include "store/base/idle.h"
#include "store/base/text.h"
#include "store/log/archive.h"
#include "store/log/head_file.h"
#include "store/log/verify.h"

namespace muster {
namespace {

absl::Status FetchLog(Client& client, const DataFolder& draft) {
  std::filesystem::remove(draft.log() / HeadFile::kName);  // The archive has its own.
  Unpacker unpacker(draft.log());
  absl::Status unpacked;
  RETURN_IF_ERROR(client.Stream({.target = "/muster/v1/backup"}, [&](std::string_view part) {
    if (unpacked.ok()) unpacked = unpacker.Take(part);
  }));
  RETURN_IF_ERROR(unpacked);
  return unpacker.Finish();
}

// Returns the newest revision.
absl::StatusOr<Revision> CheckCopy(const DataFolder& draft) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(draft.log()));
  RETURN_IF_ERROR(VerifyChecksums(*log));
  ASSIGN_OR_RETURN(const Log::Recovered recovered, log->Recover());
  return recovered.state.revision();
}

absl::Status Backup(Session& session, const std::string& to) {
  const std::filesystem::path keys = DataFolder::PkiIn(session.folder);
  const bool has_keys = !session.folder.empty() && std::filesystem::exists(keys);
  Revision revision = 0;
  const auto copy = [&](const DataFolder& draft) -> absl::Status {
    RETURN_IF_ERROR(FetchLog(*session.client, draft));
    ASSIGN_OR_RETURN(revision, CheckCopy(draft));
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
