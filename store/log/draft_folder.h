#pragma once

#include <filesystem>
#include <memory>

#include "store/log/data_folder.h"

namespace muster {

// A data folder in the making. Unless it is published, all that it made is removed again.
class DraftFolder {
 public:
  // Fails unless `path` is missing or empty.
  static absl::StatusOr<std::unique_ptr<DraftFolder>> Begin(const std::filesystem::path& path);

  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  const DataFolder& folder() const { return draft_; }

  // Makes `path` a data folder with all that the draft holds. Its log must be closed.
  absl::Status Publish() const;

  // Does the destructor's work early, even while another thread is writing there.
  void Discard() const;

 private:
  DraftFolder(DataFolder draft, bool made_path) : draft_(std::move(draft)), made_path_(made_path) {}

  DataFolder draft_;
  bool made_path_;
};

}  // namespace muster
