#include "store/log/draft_folder.h"

#include <cstdio>

namespace muster {
namespace {

namespace fs = std::filesystem;

// Within the folder and not beside it, since the folder may be a mount point.
constexpr std::string_view kDraftName = ".draft";

}  // namespace

absl::StatusOr<std::unique_ptr<DraftFolder>> DraftFolder::Begin(const fs::path& path) {
  std::error_code error;
  const bool exists = fs::exists(path, error);
  for (const auto& entry : fs::directory_iterator(path, error)) {
    if (entry.path().filename() != kDraftName && entry.path().filename() != "lost+found")
      return Failure("the folder {} is not empty; name a new one with --data-dir", path.string());
  }
  RETURN_IF_ERROR(MakePrivateFolder(path));
  ASSIGN_OR_RETURN(DataFolder draft, DataFolder::ClaimForServer(path / kDraftName));
  fs::remove_all(draft.log(), error);  // Of a process that was killed.
  RETURN_IF_ERROR(MakePrivateFolder(draft.log()));
  return std::unique_ptr<DraftFolder>(new DraftFolder(std::move(draft), !exists));
}

DraftFolder::~DraftFolder() {
  std::error_code ignored;
  fs::remove_all(draft_.path(), ignored);
  if (made_path_) fs::remove(draft_.path().parent_path(), ignored);  // Only if it is empty.
}

absl::Status DraftFolder::Publish() const {
  const fs::path path = draft_.path().parent_path();
  if (std::rename(draft_.log().c_str(), (path / draft_.log().filename()).c_str()) != 0)
    return FileError("move the log into", path);
  ASSIGN_OR_RETURN(const std::string format, ReadFile(draft_.path() / "FORMAT"));
  return ReplaceFile(path / "FORMAT", format);  // Which syncs the folder too.
}

}  // namespace muster
