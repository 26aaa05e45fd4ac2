#include "store/log/data_folder.h"

#include <fcntl.h>

#include <thread>

#include "store/base/text.h"
#include "store/log/head_file.h"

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

// The log's folder is never left empty, so that a new log can be told from a lost one.
absl::Status Initialize(const std::filesystem::path& folder) {
  const std::filesystem::path log = DataFolder::LogIn(folder);
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(log, error)) {
    if (!file.path().filename().string().starts_with(HeadFile::kName))
      return Failure("the folder {} has a log but no FORMAT file", folder.string());
  }
  if (Exists(folder / DataFolder::kDraft)) {
    return Failure("the folder {} is half made by a restore, backup or import; run that again",
                   folder.string());
  }
  RETURN_IF_ERROR(MakePrivateFolder(log));
  RETURN_IF_ERROR(ReplaceFile(log / HeadFile::kName, ""));
  return ReplaceFile(folder / "FORMAT", fmt::format("{}\n", kFormatVersion));
}

absl::Status CheckIsDataFolder(const std::filesystem::path& folder) {
  RETURN_IF_ERROR(CheckFormat(folder));
  const std::filesystem::path log = DataFolder::LogIn(folder);
  std::error_code error;
  if (Exists(log) && !std::filesystem::is_empty(log, error)) return absl::OkStatus();
  return WithAdviceOnDamage(absl::DataLossError(Concat(log.string(), " is missing or empty")));
}

}  // namespace

absl::Status WithAdviceOnDamage(const absl::Status& error) {
  if (!absl::IsDataLoss(error)) return error;
  return absl::DataLossError(
      fmt::format("the log is damaged: {}. Keep the folder as it is. Put back any file that was "
                  "moved, or else run `muster restore BACKUP --data-dir NEW`",
                  MessageOf(error)));
}

bool DataFolder::HasNote(std::string_view name) const { return Exists(path_ / name); }

absl::Status DataFolder::CheckCopiable(const std::filesystem::path& path) {
  if (!Exists(path / "FORMAT")) return Failure("{} is not a backup", path.string());
  RETURN_IF_ERROR(CheckIsDataFolder(path));
  return CheckUnserved(path);
}

absl::Status DataFolder::CheckUnserved(const std::filesystem::path& path) {
  const absl::StatusOr<Descriptor> lock = Descriptor::Open(path / "LOCK", O_RDWR);
  return !lock.ok() || Lock(*lock, F_OFD_GETLK, kServing) ? absl::OkStatus() : Served(path);
}

absl::StatusOr<DataFolder> DataFolder::ClaimForServer(const std::filesystem::path& path) {
  if (Exists(path / kBackup)) {
    return Failure(
        "{0} is a backup, and serving it would use revisions a second time; run "
        "`muster restore {0} --data-dir NEW`",
        path.string());
  }
  RETURN_IF_ERROR(MakePrivateFolder(path));
  ASSIGN_OR_RETURN(Descriptor lock, Descriptor::Open(path / "LOCK", O_RDWR | O_CREAT));
  if (!Lock(lock, F_OFD_SETLK, kServing)) return Served(path);
  if (!Lock(lock, F_OFD_SETLKW, kLogOpen)) return FileError("lock", path);
  if (!Exists(path / "FORMAT")) RETURN_IF_ERROR(Initialize(path));
  RETURN_IF_ERROR(CheckIsDataFolder(path));
  return DataFolder(path, std::move(lock));
}

absl::StatusOr<std::optional<DataFolder>> DataFolder::ClaimForCommand(
    const std::filesystem::path& path) {
  if (!Exists(path / "FORMAT")) {
    return Failure(
        "{} is not a data folder; `muster serve` makes one, and --data-dir or --kubeconfig names "
        "another cluster",
        path.string());
  }
  RETURN_IF_ERROR(CheckIsDataFolder(path));
  ASSIGN_OR_RETURN(Descriptor lock, Descriptor::Open(path / "LOCK", O_RDWR | O_CREAT));
  while (Lock(lock, F_OFD_GETLK, kServing)) {
    if (Lock(lock, F_OFD_SETLK, kLogOpen)) return DataFolder(path, std::move(lock));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return std::nullopt;
}

}  // namespace muster
