#include "proof/trial.h"

#include <deque>
#include <thread>

#include "proof/api_form.h"
#include "proof/clients.h"
#include "proof/local_server.h"
#include "store/base/text.h"
#include "support.h"

namespace muster::proof {
namespace {

using Fault = FaultyDisk::Fault;

constexpr int kLives = 4;
constexpr int kWorkers = 3;
constexpr int kStepsPerLife = 25;
// About how often the disk is called in a start, and in the rest of a life.
constexpr int kDiskStepsOfStart = 80;
constexpr int kDiskStepsOfLife = 200;

struct FaultKind {
  Fault fault;
  const char* name;
  int rarity;  // One in so many of the disk's steps is of the kind that it strikes.
};

constexpr auto kFaults = std::to_array<FaultKind>({{Fault::kHalt, "crashes", 1},
                                                   {Fault::kHalt, "crashes", 1},
                                                   {Fault::kNoSpace, "ENOSPC on a write", 2},
                                                   {Fault::kWriteError, "EIO on a write", 2},
                                                   {Fault::kSyncError, "EIO on a sync", 3}});

class Trial {
 public:
  Trial(uint64_t seed, Syncs syncs, Tally& tally)
      : tally_(tally), random_(seed), disk_(NewSeed()), own_worker_("own", NewSeed()) {
    if (syncs == Syncs::kIgnored) disk_.IgnoreSyncsOfWriteAheadFiles();
    for (int i = 0; i < kWorkers; ++i) workers_.emplace_back(fmt::format("w{}", i), NewSeed());
    for (const std::string_view kind : kKinds)
      followers_.emplace_back(kind, OneIn(2) ? "red" : "", NewSeed());
  }

  absl::StatusOr<History> Run() && {
    for (int life = 0; life < kLives; ++life) {
      if (OneIn(4)) RETURN_IF_ERROR(FailToStart());
      RETURN_IF_ERROR(Start());
      LiveUntilFault();
    }
    RETURN_IF_ERROR(Start());
    RETURN_IF_ERROR(LetFollowersCatchUp());
    Bury(true);
    RETURN_IF_ERROR(Start());
    server_.reset();
    for (const Follower& follower : followers_) tally_["resumed watches"] += follower.resumptions();
    return History{recorder_.Take(), LocalServer::kRetention, std::move(full_disk_)};
  }

 private:
  uint64_t NewSeed() { return random_.Below(UINT64_MAX); }
  bool OneIn(int chances) { return random_.Below(chances) == 0; }
  Duration UpTo(Duration most) { return Duration(random_.Below(most.count())); }
  Line line() { return {server_->transport(), recorder_}; }

  const FaultKind& ArmFault(int steps) {
    const FaultKind& kind = kFaults.at(random_.Below(kFaults.size()));
    disk_.Arm(kind.fault, random_.Below(steps / kind.rarity));
    return kind;
  }

  absl::Status FailToStart() {
    ArmFault(kDiskStepsOfStart);
    server_ = std::make_unique<LocalServer>(disk_, clock_);
    const absl::Status status = server_->Start(folder_.path());
    if (!disk_.has_struck()) RETURN_IF_ERROR(status);
    if (!status.ok()) ++tally_["faults in a start"];
    server_->Kill();
    Bury(OneIn(2));
    return absl::OkStatus();
  }

  // Starts a server, and records all that it has kept.
  absl::Status Start() {
    server_ = std::make_unique<LocalServer>(disk_, clock_);
    RETURN_IF_ERROR(Within("the server cannot start", server_->Start(folder_.path())));
    if (!std::exchange(is_set_up_, true)) {
      for (const ClientRequest& request : SetupRequests())
        server_->transport().Exchange(request, [](int, std::string_view) { return true; });
    }
    for (const std::string_view kind : kKinds) line().Ask({Action::kList, std::string(kind)});
    audited_ = 0;
    const Answer audit = Audit();
    return audit.is_success() ? absl::OkStatus() : Failure("no audit: {}", audit.message);
  }

  // The log forgets, so time may pass only just after an audit. The write before it makes sure
  // that no older event is still on its way to the disk.
  Answer Audit() {
    line().Ask(own_worker_.Signed(
        {.action = Action::kUpdate, .key = Concat(kLeaseKeys, "audit"), .colour = "red"}));
    Answer answer = {kGone};
    // Retention may overtake a read from the start, but time stands still, so not for long.
    for (int tries = 0; answer.status == kGone && tries < 3; ++tries)
      answer = line().Ask({.action = Action::kAudit, .revision = audited_});
    if (!answer.changes.empty()) audited_ = answer.changes.back().version.revision;
    return answer;
  }

  std::vector<std::jthread> StartFollowers() {
    std::vector<std::jthread> threads;
    threads.reserve(followers_.size());
    for (Follower& follower : followers_) threads.emplace_back([&] { follower.Run(line()); });
    return threads;
  }

  void LiveUntilFault() {
    const FaultKind& fault = ArmFault(kDiskStepsOfLife);
    std::vector<std::jthread> following = StartFollowers();
    std::vector<std::jthread> working;
    working.reserve(workers_.size());
    for (Worker& worker : workers_) {
      working.emplace_back([&] {
        for (int step = 0; step < kStepsPerLife && worker.Step(line());) ++step;
      });
    }
    for (int step = 0; step < kStepsPerLife && Disturb() && own_worker_.Step(line());) ++step;
    working.clear();
    if (OneIn(2)) Idle();

    // Any other fault counts only if the server noticed it.
    if (disk_.has_struck() && (fault.fault == Fault::kHalt || server_->has_given_up()))
      ++tally_[fault.name];
    OneIn(4) ? server_->DropConnections() : server_->Kill();
    following.clear();
    Bury(OneIn(2));
  }

  // Returns false if the server has gone.
  bool Disturb() {
    clock_.Pass(UpTo(1s));
    if (OneIn(12)) JumpClock();
    if (OneIn(30)) {
      const bool is_full = !OneIn(3);
      // The server may go on believing it for as long as it lives.
      if (is_full && !full_since_) full_since_ = recorder_.Now().tick;
      server_->set_disk_is_nearly_full(is_full);
    }
    if (!OneIn(8)) return true;
    if (!Audit().is_success()) return false;
    clock_.Pass(UpTo(4min));
    return true;
  }

  void JumpClock() {
    constexpr Duration kFarthest = std::chrono::years(10);
    clock_.SetWallClockOffBy(UpTo(2 * kFarthest) - kFarthest);
    ++tally_["clock jumps"];
  }

  // Time passes with no event to show for it, and upkeep has a chance to forget.
  void Idle() {
    server_->AwaitQuiet();
    if (!Audit().is_success()) return;
    clock_.Pass(UpTo(2 * LocalServer::kRetention));
    std::this_thread::sleep_for(UpTo(10ms));
  }

  // The server has no clients left.
  void Bury(bool cuts_power) {
    server_.reset();
    if (full_since_) full_disk_.push_back({*std::exchange(full_since_, {}), recorder_.Now().tick});
    if (OneIn(2)) JumpClock();  // Which is how downtime looks.
    if (!cuts_power) return disk_.Resume();
    const FaultyDisk::Losses losses = disk_.CutPower();
    ++tally_["power cuts"];
    tally_["unsynced bytes lost"] += losses.bytes;
    tally_["torn tails"] += losses.torn_tails;
    tally_["unsynced directory changes lost"] += losses.directory_changes;
  }

  // The checker finds a gap only before an event that did arrive, so each follower gets a last one.
  absl::Status LetFollowersCatchUp() {
    const std::vector<std::jthread> following = StartFollowers();
    const auto deadline = std::chrono::steady_clock::now() + 1min;
    absl::Status status;
    for (const Follower& follower : followers_) {
      const Answer last = line().Ask(own_worker_.Signed(
          {.action = Action::kCreate, .key = follower.kind() + "last", .colour = "red"}));
      while (status.ok() && last.is_success() && follower.reached() < last.objects[0].revision) {
        if (std::chrono::steady_clock::now() > deadline)
          status = Failure("the watch of {} never got its last event", follower.kind());
        std::this_thread::sleep_for(200us);
      }
    }
    server_->Kill();
    return status;
  }

  Tally& tally_;
  Random random_;
  ScratchFolder folder_;
  ManualClock clock_;
  FaultyDisk disk_;
  Recorder recorder_{[this] { return clock_.served(); }};
  Worker own_worker_;
  std::vector<Worker> workers_;
  std::deque<Follower> followers_;
  bool is_set_up_ = false;
  Revision audited_ = 0;
  std::optional<int64_t> full_since_;
  std::vector<Ticks> full_disk_;
  std::unique_ptr<LocalServer> server_;
};

}  // namespace

absl::StatusOr<History> RunTrial(uint64_t seed, Syncs syncs, Tally& tally) {
  return Trial(seed, syncs, tally).Run();
}

}  // namespace muster::proof
