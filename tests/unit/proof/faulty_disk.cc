#include "proof/faulty_disk.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

namespace muster::proof {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using Writable = std::unique_ptr<rocksdb::FSWritableFile>;

IOStatus Broken() { return IOStatus::IOError("Input/output error"); }

class SilentLogger final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// RocksDB sleeps for a second after an error in the background, and a close waits for that.
class SleeplessEnv final : public rocksdb::EnvWrapper {
 public:
  explicit SleeplessEnv(const std::shared_ptr<rocksdb::FileSystem>& files)
      : EnvWrapper(rocksdb::NewCompositeEnv(files)) {
    file_system_ = files;
  }

  const char* Name() const override { return "sleepless"; }
  void SleepForMicroseconds(int micros) override {
    EnvWrapper::SleepForMicroseconds(std::min(micros, 1000));
  }
};

}  // namespace

class FaultyDisk::File final : public rocksdb::FSWritableFile {
 public:
  File(FaultyDisk& disk, Writable real, std::shared_ptr<Inode> inode, std::string path)
      : disk_(disk), real_(std::move(real)), inode_(std::move(inode)), path_(std::move(path)) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const std::scoped_lock lock(disk_.mutex_);
    const Verdict verdict = disk_.Judge(Step::kWrite);
    if (verdict == Verdict::kHalted) return Failed();
    const size_t size =
        verdict == Verdict::kDone ? data.size() : disk_.random_.Below(data.size() + 1);
    inode_->bytes.append(data.data(), size);
    IOStatus status = real_->Append({data.data(), size}, options, debug);
    if (verdict == Verdict::kDone) return status;
    if (disk_.fault_ != Fault::kNoSpace) return Failed();
    status = IOStatus::NoSpace("No space left on device");
    status.SetRetryable(true);  // As RocksDB's own file system does.
    return status;
  }

  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    // A sync takes time, in which clients would see whatever is shown too early.
    if (is_write_ahead_) std::this_thread::sleep_for(std::chrono::microseconds(100));
    const std::scoped_lock lock(disk_.mutex_);
    const Verdict verdict = disk_.Judge(Step::kSync);
    if (verdict == Verdict::kStruck && disk_.fault_ == Fault::kSyncError) {
      inode_->is_syncable = false;
      if (is_write_ahead_ && HasSuccessor()) disk_.EndProcess();
    }
    if (verdict != Verdict::kDone) return Failed();
    if (inode_->is_syncable && !(is_write_ahead_ && disk_.ignores_syncs_))
      inode_->synced = inode_->bytes.size();
    return IOStatus::OK();
  }

  // RocksDB only ever truncates a file to what it has written.
  IOStatus Truncate(uint64_t size, const IOOptions& options, IODebugContext* debug) override {
    return size == GetFileSize(options, debug) ? IOStatus::OK() : IOStatus::NotSupported();
  }

  uint64_t GetFileSize(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    const std::scoped_lock lock(disk_.mutex_);
    return inode_->bytes.size();
  }

  IOStatus Flush(const IOOptions& options, IODebugContext* debug) override {
    return real_->Flush(options, debug);
  }
  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return real_->Close(options, debug);
  }
  bool IsSyncThreadSafe() const override { return true; }

 private:
  // Debian's RocksDB may fail an assertion when the sync of a write-ahead file that it has just
  // left fails beside a write. That ends a server as well as an exit does, but would end the test
  // too. So such a failure is played as a crash, and after a crash these files report no errors.
  IOStatus Failed() const {
    return is_write_ahead_ && disk_.is_halted_ ? IOStatus::OK() : Broken();
  }

  bool HasSuccessor() const {
    return std::ranges::any_of(disk_.directories_.back(), [&](const auto& entry) {
      return entry.first.ends_with(".log") && entry.first > path_;
    });
  }

  FaultyDisk& disk_;
  const Writable real_;
  const std::shared_ptr<Inode> inode_;
  const std::string path_;
  const bool is_write_ahead_ = path_.ends_with(".log");
};

// What is overwritten counts as unsynced, and so may be lost altogether.
class FaultyDisk::OverwrittenFile final : public rocksdb::FSRandomRWFileOwnerWrapper {
 public:
  OverwrittenFile(FaultyDisk& disk, std::unique_ptr<rocksdb::FSRandomRWFile> real,
                  std::shared_ptr<Inode> inode)
      : FSRandomRWFileOwnerWrapper(std::move(real)), disk_(disk), inode_(std::move(inode)) {}

  IOStatus Write(uint64_t offset, const rocksdb::Slice& data, const IOOptions& options,
                 IODebugContext* debug) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (disk_.Judge(Step::kWrite) != Verdict::kDone) return Broken();
    inode_->bytes.replace(offset, data.size(), data.ToStringView());
    inode_->synced = std::min<size_t>(inode_->synced, offset);
    return FSRandomRWFileOwnerWrapper::Write(offset, data, options, debug);
  }

 private:
  FaultyDisk& disk_;
  const std::shared_ptr<Inode> inode_;
};

class FaultyDisk::Directory final : public rocksdb::FSDirectory {
 public:
  explicit Directory(FaultyDisk& disk) : disk_(disk) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (disk_.Judge(Step::kSync) != Verdict::kDone) return Broken();
    disk_.directories_.erase(disk_.directories_.begin(), disk_.directories_.end() - 1);
    return IOStatus::OK();
  }

  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  FaultyDisk& disk_;
};

class FaultyDisk::FileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit FileSystem(FaultyDisk& disk) : FileSystemWrapper(Default()), disk_(disk) {}

  const char* Name() const override { return "faulty"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options, Writable* file,
                           IODebugContext* debug) override {
    return ChangeNames([&](Names& names) {
      names[path] = std::make_shared<Inode>();
      return Wrap(target()->NewWritableFile(path, options, file, debug), path, names[path], *file);
    });
  }

  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options, Writable* file,
                              IODebugContext* debug) override {
    return ChangeNames([&](Names& names) {
      names.try_emplace(path, std::make_shared<Inode>());
      return Wrap(target()->ReopenWritableFile(path, options, file, debug), path, names[path],
                  *file);
    });
  }

  IOStatus NewRandomRWFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                           IODebugContext* debug) override {
    const std::scoped_lock lock(disk_.mutex_);
    IOStatus status = target()->NewRandomRWFile(path, options, file, debug);
    if (status.ok()) {
      *file = std::make_unique<OverwrittenFile>(disk_, std::move(*file),
                                                disk_.directories_.back().at(path));
    }
    return status;
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return ChangeNames([&](Names& names) {
      if (const auto entry = names.extract(from)) names[to] = entry.mapped();
      return target()->RenameFile(from, to, options, debug);
    });
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    return ChangeNames([&](Names& names) {
      names.erase(path);
      return target()->DeleteFile(path, options, debug);
    });
  }

  IOStatus NewDirectory(const std::string& /*path*/, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* directory,
                        IODebugContext* /*debug*/) override {
    *directory = std::make_unique<Directory>(disk_);
    return IOStatus::OK();
  }

  IOStatus NewLogger(const std::string& /*path*/, const IOOptions& /*options*/,
                     std::shared_ptr<rocksdb::Logger>* logger, IODebugContext* /*debug*/) override {
    *logger = std::make_shared<SilentLogger>();
    return IOStatus::OK();
  }

 private:
  IOStatus ChangeNames(const std::function<IOStatus(Names&)>& change) {
    const std::scoped_lock lock(disk_.mutex_);
    if (disk_.Judge(Step::kNaming) != Verdict::kDone) return Broken();
    Names names = disk_.directories_.back();
    IOStatus status = change(names);
    if (status.ok()) disk_.directories_.push_back(std::move(names));
    return status;
  }

  IOStatus Wrap(IOStatus opened, const std::string& path, const std::shared_ptr<Inode>& inode,
                Writable& file) {
    if (opened.ok()) file = std::make_unique<File>(disk_, std::move(file), inode, path);
    return opened;
  }

  FaultyDisk& disk_;
};

FaultyDisk::FaultyDisk(uint64_t seed)
    : env_(std::make_unique<SleeplessEnv>(std::make_shared<FileSystem>(*this))), random_(seed) {}

FaultyDisk::~FaultyDisk() = default;

void FaultyDisk::set_on_halt(std::function<void()> on_halt) {
  const std::scoped_lock lock(mutex_);
  on_halt_ = std::move(on_halt);
}

void FaultyDisk::Arm(Fault fault, uint64_t steps) {
  const std::scoped_lock lock(mutex_);
  fault_ = fault;
  steps_to_fault_ = steps;
  has_struck_ = false;
}

bool FaultyDisk::has_struck() const {
  const std::scoped_lock lock(mutex_);
  return has_struck_;
}

void FaultyDisk::IgnoreSyncsOfWriteAheadFiles() {
  const std::scoped_lock lock(mutex_);
  ignores_syncs_ = true;
}

void FaultyDisk::Halt() {
  const std::scoped_lock lock(mutex_);
  is_halted_ = true;
}

void FaultyDisk::Resume() {
  const std::scoped_lock lock(mutex_);
  fault_.reset();
  is_halted_ = has_struck_ = false;
}

FaultyDisk::Losses FaultyDisk::CutPower() {
  Resume();
  const std::scoped_lock lock(mutex_);
  // Half of the time nothing unsynced is left. Otherwise the system had written some of it.
  const auto survivors = [&](size_t count) {
    return ignores_syncs_ || random_.Below(2) == 0 ? 0 : random_.Below(count + 1);
  };
  const size_t kept_changes = survivors(directories_.size() - 1);
  Losses losses{.directory_changes = static_cast<int64_t>(directories_.size() - 1 - kept_changes)};
  const Names before = directories_.back();
  directories_ = {Names(directories_[kept_changes])};
  for (const auto& [path, inode] : before) {
    if (!directories_[0].contains(path)) std::filesystem::remove(path);
  }
  for (const auto& [path, inode] : directories_[0]) {
    const size_t unsynced = inode->bytes.size() - inode->synced;
    const size_t kept = survivors(unsynced);
    losses.bytes += static_cast<int64_t>(unsynced - kept);
    losses.torn_tails += kept > 0 && kept < unsynced ? 1 : 0;
    inode->bytes.resize(inode->synced += kept);
    inode->is_syncable = true;
    if (kept < unsynced || !before.contains(path) || before.at(path) != inode)
      std::ofstream(path, std::ios::binary) << inode->bytes;
  }
  return losses;
}

FaultyDisk::Verdict FaultyDisk::Judge(Step step) {
  if (is_halted_) return Verdict::kHalted;
  if (!fault_) return Verdict::kDone;
  const Step target = fault_ == Fault::kSyncError ? Step::kSync : Step::kWrite;
  if (fault_ != Fault::kHalt && step != target) return Verdict::kDone;
  if (has_struck_) return fault_ == Fault::kNoSpace ? Verdict::kStruck : Verdict::kDone;
  if (steps_to_fault_-- > 0) return Verdict::kDone;
  has_struck_ = true;
  if (fault_ == Fault::kHalt) EndProcess();
  return Verdict::kStruck;
}

void FaultyDisk::EndProcess() {
  is_halted_ = true;
  if (on_halt_) on_halt_();
}

}  // namespace muster::proof
