#include "proof/faulty_disk.h"

#include <rocksdb/env.h>

#include "store/base/files.h"
#include "support.h"

namespace muster::proof {
namespace {

using Fault = FaultyDisk::Fault;

class Bench {
 public:
  explicit Bench(int seed) : disk(seed) {
    EXPECT_TRUE(disk.env()->NewWritableFile(path_, &file, {}).ok());
    EXPECT_TRUE(file->Append("safe").ok() && file->Sync().ok());
  }

  void SyncFolder() const {
    std::unique_ptr<rocksdb::Directory> directory;
    EXPECT_TRUE(disk.env()->NewDirectory(folder_.path(), &directory).ok());
    EXPECT_TRUE(directory->Fsync().ok());
  }

  std::string AfterPowerCut() {
    file.reset();
    disk.CutPower();
    return ReadFile(path_).value_or("no file");
  }

  FaultyDisk disk;
  std::unique_ptr<rocksdb::WritableFile> file;

 private:
  ScratchFolder folder_;
  std::string path_ = folder_.path() / "file";
};

std::set<std::string> Outcomes(const std::function<void(Bench&)>& play) {
  std::set<std::string> outcomes;
  for (int seed = 0; seed < 3 * kSeeds; ++seed) {
    Bench bench(seed);
    play(bench);
    outcomes.insert(bench.AfterPowerCut());
  }
  return outcomes;
}

TEST(FaultyDiskTest, APowerCutMayTakeAFileWhoseFolderWasNotSynced) {
  EXPECT_THAT(Outcomes([](Bench&) {}), testing::ElementsAre("no file", "safe"));
}

TEST(FaultyDiskTest, APowerCutMayTearWhatWasNotSyncedEvenAfterARestart) {
  EXPECT_THAT(Outcomes([](Bench& bench) {
                bench.SyncFolder();
                EXPECT_TRUE(bench.file->Append("12").ok());
                bench.disk.Halt();
                EXPECT_FALSE(bench.file->Sync().ok());
                bench.disk.Resume();
              }),
              testing::ElementsAre("safe", "safe1", "safe12"));
}

TEST(FaultyDiskTest, ASyncAfterAFailedOneSavesNothing) {
  EXPECT_THAT(Outcomes([](Bench& bench) {
                bench.SyncFolder();
                bench.disk.Arm(Fault::kSyncError, 0);
                EXPECT_TRUE(bench.file->Append("1").ok());
                EXPECT_FALSE(bench.file->Sync().ok());
                EXPECT_TRUE(bench.file->Sync().ok());
              }),
              testing::ElementsAre("safe", "safe1"));
}

}  // namespace
}  // namespace muster::proof
