#pragma once

#include <filesystem>
#include <optional>

#include "store/base/files.h"

namespace muster {

// The version of everything in a data folder. A program refuses a folder of a later one.
inline constexpr int kFormatVersion = 1;

// The sole right to a data folder, held until this object is gone or the process ends.
class DataFolder {
 public:
  // Empty files whose presence says something about the folder.
  static constexpr std::string_view kBackup = "BACKUP";      // It is never served.
  static constexpr std::string_view kRestored = "RESTORED";  // It has not been served since.
  // Where a DraftFolder works. Within the folder, since that may be a mount point.
  static constexpr std::string_view kDraft = ".draft";

  // Makes the folder if it is missing, and waits for any command that is using it.
  // Fails if a server has it, if its format is unknown, or if it is a backup, is half made or has
  // lost its log.
  static absl::StatusOr<DataFolder> ClaimForServer(const std::filesystem::path& path);

  // Fails if a server has the folder. It makes nothing, so a start can check this first.
  static absl::Status CheckUnserved(const std::filesystem::path& path);

  // Fails unless it is a data folder of a known format, without a server. It changes nothing.
  static absl::Status CheckCopiable(const std::filesystem::path& path);

  // Waits for other commands, and returns nothing if a server has the folder.
  // Fails unless it is a data folder of a known format.
  static absl::StatusOr<std::optional<DataFolder>> ClaimForCommand(
      const std::filesystem::path& path);

  static std::filesystem::path KubeconfigIn(const std::filesystem::path& path) {
    return path / "admin.kubeconfig";
  }
  static std::filesystem::path PkiIn(const std::filesystem::path& path) { return path / "pki"; }
  static std::filesystem::path LogIn(const std::filesystem::path& path) { return path / "log"; }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path log() const { return LogIn(path_); }
  std::filesystem::path pki() const { return PkiIn(path_); }

  bool HasNote(std::string_view name) const;
  absl::Status Note(std::string_view name) const { return ReplaceFile(path_ / name, ""); }

 private:
  DataFolder(std::filesystem::path path, Descriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  Descriptor lock_;
};

// Says what to do about it if `error` is DataLoss, and otherwise returns it as it is.
absl::Status WithAdviceOnDamage(const absl::Status& error);

}  // namespace muster
