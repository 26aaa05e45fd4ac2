#include "proof/replicas/fleet_trial.h"

#include <deque>

#include "proof/api_form.h"
#include "proof/clients.h"
#include "proof/replicas/faults.h"
#include "proof/replicas/roaming_transport.h"
#include "store/base/text.h"

namespace muster::proof {
namespace {

// It is written during each fault, so a replica that is left behind has a stale one.
constexpr const char* kProbe = "configmaps/probe";

class FleetTrial {
 public:
  FleetTrial(Fleet& fleet, uint64_t seed, Tally& tally)
      : fleet_(fleet), tally_(tally), random_(seed), own_worker_("own", NewSeed()) {
    for (const Endpoint& replica : fleet.endpoints())
      direct_.emplace_back(std::vector{replica}, 10s, NewSeed());
  }

  absl::StatusOr<History> Run() && {
    for (const ClientRequest& request : SetupRequests())
      RETURN_IF_ERROR(fleet_.Await("the setup", [&] { return Creates(request); }));
    std::vector<std::jthread> following = StartFollowers();
    std::vector<std::jthread> working = StartWorkers();
    RETURN_IF_ERROR(
        InflictFaults(fleet_, NewSeed(), tally_, std::bind_front(&FleetTrial::AwaitService, this)));
    Stop(working);
    RETURN_IF_ERROR(LetFollowersCatchUp());
    Stop(following);
    RETURN_IF_ERROR(CompareLogs());
    for (const RoamingTransport& each : roaming_)
      tally_["watches that moved"] += each.moved_watches();
    return History{.operations = recorder_.Take(), .may_be_unavailable = true};
  }

 private:
  uint64_t NewSeed() { return random_.Below(UINT64_MAX); }
  Line LineTo(int replica) { return {direct_.at(replica), recorder_}; }
  Line NewLine(const std::vector<Endpoint>& replicas, std::chrono::seconds patience) {
    return {roaming_.emplace_back(replicas, patience, NewSeed()), recorder_};
  }

  static void Stop(std::vector<std::jthread>& threads) {
    for (std::jthread& thread : threads) thread.request_stop();
    threads.clear();
  }

  bool Creates(const ClientRequest& request) {
    bool exists = false;
    direct_.front().Exchange(request, [&](int status, std::string_view) {
      exists = status == kCreated || status == kConflict;
      return true;
    });
    return exists;
  }

  std::vector<std::jthread> StartFollowers() {
    std::vector<std::jthread> threads;
    threads.reserve(kKinds.size());
    for (const std::string_view kind : kKinds) {
      Follower& follower = followers_.emplace_back(kind, random_.Below(2) ? "red" : "", NewSeed());
      // Some give up on a replica that has gone quiet, and others sit out its fault.
      const Line line = NewLine(fleet_.endpoints(), threads.size() % 2 == 0 ? 1s : 4s);
      threads.emplace_back([&follower, line](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) follower.Run(line);
      });
    }
    return threads;
  }

  std::vector<std::jthread> StartWorkers() {
    constexpr std::array kPatiences = {1s, 2s, 10s};
    std::vector<std::jthread> threads;
    threads.reserve(2 * fleet_.endpoints().size() + kPatiences.size());
    const auto start = [&](const Line& line) {
      Worker worker(fmt::format("w{}", threads.size()), NewSeed());
      threads.emplace_back([line, worker](const std::stop_token& stop) mutable {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(8ms)) worker.Step(line);
      });
    };
    // One keeps asking each replica, since it is the one that is cut off that may be stale.
    for (const Endpoint& replica : fleet_.endpoints()) start(NewLine({replica}, 1s));
    for (const auto patience : kPatiences) start(NewLine(fleet_.endpoints(), patience));
    // Those spend most of a fault waiting on writes, so others only read.
    for (const Endpoint& replica : fleet_.endpoints()) {
      threads.emplace_back([line = NewLine({replica}, 1s)](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(30ms))
          line.Ask({Action::kGet, kProbe});
      });
    }
    return threads;
  }

  // Returns the revision of a write to `key` that was acknowledged.
  absl::StatusOr<Revision> Write(const std::string& key, std::span<const int> replicas) {
    Answer answer;
    size_t turn = 0;
    RETURN_IF_ERROR(fleet_.Await("a write to go through", [&] {
      // After a creation that was cut off, only a patch may work.
      const Action action = answer.status == kNotFound ? Action::kCreate : Action::kPatch;
      answer = LineTo(replicas[turn++ % replicas.size()])
                   .Ask(own_worker_.Signed({.action = action, .key = key, .colour = "red"}));
      return answer.is_success();
    }));
    return answer.objects.front().revision;
  }

  // The audit is so that a change that a later leader undoes has been seen.
  absl::Status AwaitService(std::span<const int> replicas) {
    RETURN_IF_ERROR(Write(kProbe, replicas).status());
    const Answer audit = LineTo(replicas[audits_++ % replicas.size()])
                             .Ask({.action = Action::kAudit, .revision = audited_});
    if (!audit.changes.empty()) audited_ = audit.changes.back().version.revision;
    return absl::OkStatus();
  }

  // The checker finds a gap only before an event that did arrive, so each follower gets a last one.
  absl::Status LetFollowersCatchUp() {
    for (const Follower& follower : followers_) {
      ASSIGN_OR_RETURN(const Revision last, Write(follower.kind() + "last", Fleet::kReplicas));
      RETURN_IF_ERROR(fleet_.Await(Concat("the last event of ", follower.kind()),
                                   [&] { return follower.reached() >= last; }));
    }
    return absl::OkStatus();
  }

  // Byte for byte, since the model follows only some fields. A write that was cut off may still be
  // on its way, so it may take a second look.
  absl::Status CompareLogs() {
    const Question audit{.action = Action::kAudit};
    RETURN_IF_ERROR(fleet_.Await("the replicas to hold the same log", [&] {
      std::vector<std::string> logs;
      logs.reserve(fleet_.endpoints().size());
      for (const Endpoint& replica : fleet_.endpoints()) {
        ClientRequest request = RequestOf(audit);
        request.timeout = 10s;
        logs.push_back(MakeHttpsClient(replica)->Text(request).value_or(""));
      }
      return !logs.front().empty() && std::ranges::count(logs, logs.front()) == std::ssize(logs);
    }));
    return fleet_.Await("the last audit",
                        [&] { return LineTo(Fleet::kReplicas.back()).Ask(audit).is_success(); });
  }

  Fleet& fleet_;
  Tally& tally_;
  Random random_;
  Recorder recorder_{[start = std::chrono::steady_clock::now()] {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
  }};
  Worker own_worker_;
  std::deque<RoamingTransport> direct_;  // By replica, for this thread.
  std::deque<RoamingTransport> roaming_;
  std::deque<Follower> followers_;
  size_t audits_ = 0;
  Revision audited_ = 0;
};

}  // namespace

absl::StatusOr<History> RunFleetTrial(Fleet& fleet, uint64_t seed, Tally& tally) {
  RETURN_IF_ERROR(Within("the start", fleet.Start()));
  return FleetTrial(fleet, seed, tally).Run();
}

}  // namespace muster::proof
