#include "store/log/head_file.h"

#include <rocksdb/env.h>

#include "store/base/text.h"
#include "store/log/database.h"

namespace muster {

// Twice, so that a damaged file is not believed.
std::string HeadFile::Encode(Revision revision) {
  return fmt::format("{0:019} {0:019}\n", revision);
}

Revision HeadFile::Read(rocksdb::Env& env, const std::filesystem::path& folder) {
  std::string text;
  if (!rocksdb::ReadFileToString(&env, folder / kName, &text).ok()) return 0;
  const Revision revision = ParseInteger<Revision>(Cut(text, ' ').first).value_or(0);
  return text == Encode(revision) ? revision : 0;
}

absl::StatusOr<std::unique_ptr<HeadFile>> HeadFile::Open(rocksdb::Env& env,
                                                         const std::filesystem::path& folder) {
  const std::string path = folder / kName;
  if (env.FileExists(path).IsNotFound())
    RETURN_IF_ERROR(FromRocks(rocksdb::WriteStringToFile(&env, "", path)));
  std::unique_ptr<HeadFile> head(new HeadFile());
  RETURN_IF_ERROR(FromRocks(env.NewRandomRWFile(path, &head->file_, {})));
  return head;
}

HeadFile::HeadFile() = default;
HeadFile::~HeadFile() = default;

// A failure only leaves it lagging.
void HeadFile::Advance(Revision revision) {
  file_->Write(0, Encode(revision)).PermitUncheckedError();
}

}  // namespace muster
