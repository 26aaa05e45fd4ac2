#include "store/log/draft_folder.h"

#include <cstdio>

namespace muster {
namespace {

namespace fs = std::filesystem;

bool IsContent(const fs::path& path) {
  return path.filename() != "LOCK" && path.filename() != "FORMAT";
}

}  // namespace

absl::StatusOr<std::unique_ptr<DraftFolder>> DraftFolder::Begin(const fs::path& path) {
  std::error_code error;
  const bool exists = fs::exists(path, error);
  for (const auto& entry : fs::directory_iterator(path, error)) {
    if (entry.path().filename() != DataFolder::kDraft && entry.path().filename() != "lost+found")
      return Failure("the folder {} is not empty; name a new one", path.string());
  }
  RETURN_IF_ERROR(MakePrivateFolder(path));
  // A process that was killed may have left a draft, which is then nobody's.
  RETURN_IF_ERROR(DataFolder::CheckUnserved(path / DataFolder::kDraft));
  fs::remove_all(path / DataFolder::kDraft, error);
  ASSIGN_OR_RETURN(DataFolder draft, DataFolder::ClaimForServer(path / DataFolder::kDraft));
  return std::unique_ptr<DraftFolder>(new DraftFolder(std::move(draft), !exists));
}

DraftFolder::~DraftFolder() { Discard(); }

void DraftFolder::Discard() const {
  constexpr int kTries = 10;
  std::error_code ignored;
  for (int i = 0; i < kTries && fs::exists(draft_.path(), ignored); ++i)
    fs::remove_all(draft_.path(), ignored);
  if (made_path_) fs::remove(draft_.path().parent_path(), ignored);  // Only if it is empty.
}

absl::Status DraftFolder::Publish() const {
  const fs::path path = draft_.path().parent_path();
  for (const auto& entry : fs::directory_iterator(draft_.path())) {
    if (IsContent(entry.path()) &&
        std::rename(entry.path().c_str(), (path / entry.path().filename()).c_str()) != 0)
      return FileError("move the log into", path);
  }
  ASSIGN_OR_RETURN(const std::string format, ReadFile(draft_.path() / "FORMAT"));
  return ReplaceFile(path / "FORMAT", format);  // Which syncs the folder too.
}

}  // namespace muster
