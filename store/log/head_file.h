#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "store/base/status.h"
#include "store/state/object.h"

namespace rocksdb {
class Env;
class RandomRWFile;
}  // namespace rocksdb

namespace muster {

// A revision that the log is known to have reached, kept outside RocksDB, which takes a lost or
// shortened last file for a torn write. It is written after each sync and is not synced itself, so
// it may lag behind the log but never leads it.
class HeadFile {
 public:
  static constexpr std::string_view kName = "HEAD";

  static std::string Encode(Revision revision);

  // Returns 0 if the file is missing or says nothing.
  static Revision Read(rocksdb::Env& env, const std::filesystem::path& folder);

  static absl::StatusOr<std::unique_ptr<HeadFile>> Open(rocksdb::Env& env,
                                                        const std::filesystem::path& folder);

  HeadFile(const HeadFile&) = delete;
  HeadFile& operator=(const HeadFile&) = delete;
  ~HeadFile();

  void Advance(Revision revision);

 private:
  HeadFile();

  std::unique_ptr<rocksdb::RandomRWFile> file_;
};

}  // namespace muster
