#include "controller/record/recorder.h"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include "controller/record/identity.h"
#include "store/custom/custom_resource.h"
#include "store/rules/builtin.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"
#include "store/value/api_version.h"
#include "store/write/foreign.h"

namespace muster::record {
namespace {

using namespace std::chrono_literals;

constexpr Duration kDiscoveryPeriod = 1min;
// A server's discovery lags behind its definitions, and they tend to change in bursts.
constexpr Duration kDiscoveryLag = 500ms;
constexpr Duration kSecondLook = 5s;

bool IsBuiltin(const RemoteKind& kind) {
  return BuiltinFor(kind.resource.api_version, kind.resource.kind) != nullptr;
}

bool AnyRemoteKind(const RemoteKind& /*kind*/) { return true; }

const RemoteKind* FindOffered(const Offer& offer, const std::string& name) {
  const auto at = std::ranges::find(offer.kinds, name, &RemoteKind::storage_name);
  return at != offer.kinds.end() ? &*at : nullptr;
}

bool IsDefined(const State& state, const std::string& name) {
  return state.Find(Key{kDefinitions, "", name}.ToString()) != nullptr;
}

}  // namespace

Recorder::Recorder(Store& store, const std::filesystem::path& positions_file, Positions positions,
                   Endpoint source, Wanted wanted, Journal::Fail fail)
    : store_(store),
      fail_(std::move(fail)),
      journal_(store, positions_file, std::move(positions), fail_),
      commons_{std::move(source), std::move(wanted), journal_, [this] { AskForDiscovery(); }},
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Recorder::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "recorder");
  const std::unique_ptr<Client> client = MakeHttpsClient(commons_.endpoint);
  Backoff backoff;
  bool was_asked = false;
  while (true) {
    const absl::Status status = Round(*client, stop);
    if (stop.stop_requested()) break;
    if (absl::IsAlreadyExists(status)) {
      fail_(status);
      break;
    }
    if (commons_.is_reachable.exchange(status.ok()) != status.ok()) {
      status.ok() ? spdlog::info("the source answers again")
                  : spdlog::warn("waiting for the source: {}", Printable(MessageOf(status)));
    }
    if (!status.ok()) {
      backoff.Wait(stop);
      continue;
    }
    backoff.Reset();
    std::unique_lock lock(mutex_);
    was_asked = wakes_.wait_for(lock, stop, was_asked ? kSecondLook : kDiscoveryPeriod,
                                [&] { return is_discovery_due_; });
    wakes_.wait_for(lock, stop, kDiscoveryLag, [] { return false; });
    is_discovery_due_ = false;
  }
  for (auto& [name, follower] : followers_) follower.AskToStop();
  followers_.clear();
}

absl::Status Recorder::Round(Client& client, const std::stop_token& stop) {
  if (stop.stop_requested()) return absl::CancelledError();
  ASSIGN_OR_RETURN(const Identity source, Identify(client, commons_.endpoint.url, stop));
  RETURN_IF_ERROR(CheckIsRecordingOf(store_.Snapshot(), source));
  ASSIGN_OR_RETURN(const Offer offer, Discover(client, commons_.wanted, stop));
  for (const auto& [group, status] : offer.silent_groups)
    SayOnce(Concat("skipping the group ", group, " while it does not answer: ", MessageOf(status)));
  CheckWords(offer);
  Follow(offer, stop);
  if (!stop.stop_requested()) Retire(offer);
  return absl::OkStatus();
}

void Recorder::Follow(const Offer& offer, const std::stop_token& stop) {
  const auto is_outdated = [&](const auto& entry) {
    const RemoteResource& resource = entry.second.kind().resource;
    const RemoteKind* offered = FindOffered(offer, entry.first);
    if (offer.silent_groups.contains(std::string(GroupOf(resource.api_version)))) return false;
    return offered == nullptr || offered->resource.Path("-") != resource.Path("-");
  };
  for (auto& entry : followers_) {
    if (is_outdated(entry)) entry.second.AskToStop();
  }
  std::erase_if(followers_, is_outdated);

  // Definitions come before their objects, and nodes before the pods that `why` ranks them for.
  for (const bool is_late : {false, true}) {
    for (const RemoteKind& kind : offer.kinds) {
      if (kind.is_wanted && is_late == (kind.storage_name == kPods || !IsBuiltin(kind)))
        followers_.try_emplace(kind.storage_name, commons_, kind);
    }
    if (!has_announced_ && !is_late) AwaitFirstLists(IsBuiltin, stop);
  }
  const State state = journal_.Settled();
  for (const RemoteKind& kind : offer.kinds) {
    if (kind.is_wanted && !IsBuiltin(kind) && !IsDefined(state, kind.storage_name)) Describe(kind);
  }
  if (std::exchange(has_announced_, true)) return;
  AwaitFirstLists(AnyRemoteKind, stop);
  if (!stop.stop_requested())
    spdlog::info("following {} kinds, with {} objects", followers_.size(),
                 journal_.Settled().size());
}

void Recorder::AwaitFirstLists(bool (*counts)(const RemoteKind&), const std::stop_token& stop) {
  for (const auto& [name, follower] : followers_) {
    while (counts(follower.kind()) && !follower.has_started() && !stop.stop_requested())
      Sleep(5ms, stop);
  }
}

// It makes the kind readable, even while there is no object of it.
void Recorder::Describe(const RemoteKind& kind) {
  const RemoteResource& resource = kind.resource;
  internal::ForeignKind described;
  described.mutable_metadata()->set_name(kind.storage_name);
  described.set_group_version(resource.api_version);
  described.set_kind_name(resource.kind);
  described.set_namespaced(resource.is_namespaced);
  described.mutable_short_names()->Assign(resource.short_names.begin(), resource.short_names.end());
  journal_.Add({}, Report{Report::kListed, std::make_shared<Object>(
                                               Key{kForeignKinds, "", kind.storage_name}.ToString(),
                                               described.SerializeAsString())});
}

// Accounts for the recorded objects that nothing follows.
void Recorder::Retire(const Offer& offer) {
  const State state = journal_.Settled();
  for (const std::string& name : state.Kinds()) {
    const std::string group(Cut(name, '.').second);
    if (followers_.contains(name) || group == GroupOf(kInternalVersion)) continue;
    if (FindOffered(offer, name) != nullptr) {
      journal_.MarkUnfollowed(name, "it is no longer recorded");
    } else if (!offer.silent_groups.contains(group) && !IsDefined(state, name)) {
      // A server that is starting offers no custom kind yet, but their definitions stand.
      journal_.MarkUnfollowed(name, "the source no longer has the kind");
      journal_.Add(name, {}, Position());  // Should it come back, it must be listed.
      journal_.Sweep(name + "/", [](const Object& /*object*/) { return false; });
    }
  }
}

void Recorder::CheckWords(const Offer& offer) {
  for (const auto* words : {&commons_.wanted.kinds, &commons_.wanted.excluded_kinds}) {
    for (const std::string& word : *words) {
      const auto is_called = [&](const RemoteKind& kind) { return kind.resource.IsCalled(word); };
      if (std::ranges::none_of(offer.kinds, is_called))
        SayOnce(Concat("the source has no kind ", Quoted(word), " that can be watched"));
    }
  }
}

void Recorder::AskForDiscovery() {
  const std::scoped_lock lock(mutex_);
  is_discovery_due_ = true;
  wakes_.notify_one();
}

void Recorder::SayOnce(const std::string& line) {
  // What follows the colon may vary from try to try.
  if (said_.emplace(Cut(line, ':').first).second) spdlog::warn("{}", Printable(line));
}

}  // namespace muster::record
