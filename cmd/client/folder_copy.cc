#include "cmd/client/folder_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "cmd/client/print.h"
#include "store/log/archive.h"
#include "store/log/draft_folder.h"
#include "store/log/head_file.h"
#include "store/log/verify.h"

namespace muster {
namespace {

namespace fs = std::filesystem;

absl::Status Sync(const fs::path& path) {
  ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(path, O_RDONLY));
  return fsync(file.number()) == 0 ? absl::OkStatus() : FileError("sync", path);
}

std::atomic<bool> is_interrupted = false;

// The copy may be waiting for a server, so it cannot be relied on to look for signals itself.
std::jthread DiscardOnSignal(const DraftFolder& draft) {
  return std::jthread([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      if (!is_interrupted) continue;
      draft.Discard();
      PrintMessage("interrupted");
      std::_Exit(1);
    }
  });
}

}  // namespace

absl::Status MakeWholeFolder(const fs::path& path,
                             absl::FunctionRef<absl::Status(const DataFolder& draft)> fill) {
  // Not held back, as elsewhere, since the threads of a store may be running already.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    static_cast<void>(std::signal(signal, [](int) { is_interrupted = true; }));
  ASSIGN_OR_RETURN(const std::unique_ptr<DraftFolder> draft, DraftFolder::Begin(path));
  {
    const std::jthread guard = DiscardOnSignal(*draft);
    RETURN_IF_ERROR(fill(draft->folder()));
    RETURN_IF_ERROR(SyncAll(draft->folder().path()));
  }
  return draft->Publish();
}

absl::StatusOr<Revision> FetchLog(Client& client, const fs::path& folder,
                                  const std::stop_token& stop) {
  fs::remove(folder / HeadFile::kName);  // The archive has its own.
  Unpacker unpacker(folder);
  absl::Status unpacked;
  RETURN_IF_ERROR(
      client.Stream({.target = "/muster/v1/backup", .stop = stop}, [&](std::string_view part) {
        if (unpacked.ok()) unpacked = unpacker.Take(part);
      }));
  RETURN_IF_ERROR(unpacked);
  RETURN_IF_ERROR(unpacker.Finish());
  ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(folder));
  RETURN_IF_ERROR(VerifyChecksums(*log));
  ASSIGN_OR_RETURN(const Log::Recovered recovered, log->Recover());
  return recovered.state.revision();
}

absl::Status SyncAll(const fs::path& folder) {
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    RETURN_IF_ERROR(Sync(entry.path()));
  return Sync(folder);
}

absl::Status CopyFiles(const fs::path& from, const fs::path& to) {
  RETURN_IF_ERROR(MakePrivateFolder(to));
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(from, error)) {
    const fs::path copy = to / entry.path().filename();
    if (fs::copy_file(entry.path(), copy, fs::copy_options::overwrite_existing, error))
      fs::permissions(copy, fs::perms::owner_read | fs::perms::owner_write, error);
    if (error) break;
  }
  return error ? Failure("cannot copy {}: {}", from.string(), error.message()) : absl::OkStatus();
}

}  // namespace muster
