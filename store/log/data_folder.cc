#include "store/log/data_folder.h"

#include <fcntl.h>

#include <thread>

#include "store/base/text.h"

namespace muster {
namespace {

// Two bytes of one file are locked separately. Whoever opens the log holds the first. A server
// holds the second too, which tells a command to call it and another server to give up.
enum LockByte : uint8_t { kLogOpen, kServing };

// `command` takes the lock, waits for it or only looks. Returns whether the byte was free.
bool Lock(const Descriptor& file, int command, LockByte byte) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(file.number(), command, &range) == 0 &&
         (command != F_OFD_GETLK || range.l_type == F_UNLCK);
}

absl::Status CheckFormat(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(folder / "FORMAT"));
  const auto version = ParseInteger<int>(Trim(text));
  if (version == kFormatVersion) return absl::OkStatus();
  if (version > kFormatVersion) {
    return Failure("the data folder {} has format {}, newer than this program's {}; upgrade muster",
                   folder.string(), *version, kFormatVersion);
  }
  return Failure("the data folder {} has a damaged FORMAT file", folder.string());
}

bool Exists(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

absl::Status Served(const std::filesystem::path& folder) {
  return Failure("the data folder {} is locked by another server", folder.string());
}

}  // namespace

absl::Status DataFolder::CheckUnserved(const std::filesystem::path& path) {
  const absl::StatusOr<Descriptor> lock = Descriptor::Open(path / "LOCK", O_RDWR);
  return !lock.ok() || Lock(*lock, F_OFD_GETLK, kServing) ? absl::OkStatus() : Served(path);
}

absl::StatusOr<DataFolder> DataFolder::ClaimForServer(const std::filesystem::path& path) {
  RETURN_IF_ERROR(MakePrivateFolder(path));
  ASSIGN_OR_RETURN(Descriptor lock, Descriptor::Open(path / "LOCK", O_RDWR | O_CREAT));
  if (!Lock(lock, F_OFD_SETLK, kServing)) return Served(path);
  if (!Lock(lock, F_OFD_SETLKW, kLogOpen)) return FileError("lock", path);
  DataFolder folder(path, std::move(lock));
  if (!Exists(path / "FORMAT")) {
    if (Exists(folder.log()))
      return Failure("the folder {} has a log but no FORMAT file", path.string());
    RETURN_IF_ERROR(ReplaceFile(path / "FORMAT", fmt::format("{}\n", kFormatVersion)));
  }
  RETURN_IF_ERROR(CheckFormat(path));
  RETURN_IF_ERROR(MakePrivateFolder(folder.log()));
  return folder;
}

absl::StatusOr<std::optional<DataFolder>> DataFolder::ClaimForCommand(
    const std::filesystem::path& path) {
  if (!Exists(path / "FORMAT")) {
    return Failure(
        "{} is not a data folder; `muster serve` makes one, and --data-dir or --kubeconfig names "
        "another cluster",
        path.string());
  }
  RETURN_IF_ERROR(CheckFormat(path));
  ASSIGN_OR_RETURN(Descriptor lock, Descriptor::Open(path / "LOCK", O_RDWR | O_CREAT));
  while (Lock(lock, F_OFD_GETLK, kServing)) {
    if (Lock(lock, F_OFD_SETLK, kLogOpen)) return DataFolder(path, std::move(lock));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return std::nullopt;
}

}  // namespace muster
