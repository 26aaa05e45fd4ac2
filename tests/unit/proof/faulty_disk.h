#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/base/random.h"

namespace rocksdb {
class Env;
}  // namespace rocksdb

namespace muster::proof {

// One folder of real files for RocksDB. It keeps account of what has been synced, in place of
// syncing, so that it can take the rest away as a power cut does. Thread-safe.
class FaultyDisk {
 public:
  enum class Fault : uint8_t {
    kHalt,        // The process ends, before any kind of step, or within a write.
    kNoSpace,     // A write is cut short, and all later writes fail.
    kWriteError,  // One write is cut short.
    kSyncError,   // One sync fails. As on Linux, no later one saves that file's bytes.
  };

  struct Losses {
    int64_t bytes = 0;
    int64_t torn_tails = 0;
    int64_t directory_changes = 0;
  };

  explicit FaultyDisk(uint64_t seed);
  ~FaultyDisk();

  rocksdb::Env* env() const { return env_.get(); }

  // It is called on the thread on which a fault ends the process, and must not call the disk.
  void set_on_halt(std::function<void()> on_halt);

  // The fault lets that many of the steps that it could strike go by.
  void Arm(Fault fault, uint64_t steps);
  bool has_struck() const;

  // As if the log were written without `sync`, on a system that writes nothing back by itself.
  void IgnoreSyncsOfWriteAheadFiles();

  // From now on nothing changes, as when the process has ended.
  void Halt();

  // No file may be open for these two. The first keeps what is unsynced, and keeps it unsynced.
  void Resume();
  Losses CutPower();

 private:
  class File;
  class OverwrittenFile;
  class Directory;
  class FileSystem;

  enum class Step : uint8_t { kWrite, kSync, kNaming };
  enum class Verdict : uint8_t { kDone, kHalted, kStruck };

  struct Inode {
    std::string bytes;
    size_t synced = 0;
    bool is_syncable = true;
  };
  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  // These require the lock.
  Verdict Judge(Step step);
  void EndProcess();

  std::unique_ptr<rocksdb::Env> env_;

  mutable std::mutex mutex_;
  Random random_;
  std::function<void()> on_halt_;
  // The directory at its last sync, and after each change since.
  std::vector<Names> directories_ = {{}};
  std::optional<Fault> fault_;
  uint64_t steps_to_fault_ = 0;
  bool has_struck_ = false;
  bool is_halted_ = false;
  bool ignores_syncs_ = false;
};

}  // namespace muster::proof
