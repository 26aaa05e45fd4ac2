#include "controller/record/follower.h"

#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_set.h>
#include <pthread.h>
#include <spdlog/spdlog.h>

#include <future>

#include "controller/record/watch.h"
#include "store/custom/custom_resource.h"

namespace muster::record {
namespace {

using namespace std::chrono_literals;

// After this many failures in a row, trouble is no longer taken for a passing one.
constexpr int kPatience = 3;
constexpr Duration kForbiddenPause = 5min;

}  // namespace

Follower::Follower(Commons& commons, RemoteKind kind)
    : commons_(commons),
      journal_(commons.journal),
      kind_(std::move(kind)),
      client_(MakeHttpsClient(commons.endpoint)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Follower::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "follower");
  Resume();
  while (!stop.stop_requested()) {
    absl::Status status;
    // The JSON parser keeps memory for its thread's largest document, so a list has its own.
    if (position_.resource_version.empty())
      status = std::async(std::launch::async, &Follower::List, this, stop).get();
    has_started_ = true;
    if (status.ok()) status = Watch(stop);
    if (!stop.stop_requested()) Recover(status, stop);
  }
}

void Follower::Resume() {
  if (!journal_.Knows(name_)) return;
  position_ = journal_.PositionOf(name_).value_or(Position());
  const Wanted& wanted = commons_.wanted;
  const bool has_same_scope =
      !kind_.resource.is_namespaced || position_.namespace_name == wanted.namespace_name;
  if (position_.resource_version.empty()) {
    LosePosition("there was no position to go on from");
  } else if (position_.api_version != kind_.resource.api_version) {
    LosePosition("the source serves another version");
  } else if (!has_same_scope && !(wanted.namespace_name.empty() && position_.is_fallback &&
                                  position_.namespace_name == wanted.fallback_namespace)) {
    LosePosition("other namespaces are recorded from here on");
  }
}

void Follower::LosePosition(std::string reason) {
  position_.resource_version.clear();
  gap_ = std::move(reason);
}

absl::Status Follower::List(const std::stop_token& stop) {
  commons_.lists.acquire();
  const absl::Cleanup release = [&] { commons_.lists.release(); };
  if (stop.stop_requested()) return absl::CancelledError();
  // Not before the source answers, and before any of the differences.
  const auto mark_gap = [&] {
    if (gap_.empty()) return;
    spdlog::warn("a gap in {}: {}", Printable(name_), gap_);
    journal_.Add(name_, {}, position_);
    journal_.MarkGap(name_, std::exchange(gap_, {}));
  };
  absl::flat_hash_set<std::string> listed;
  const auto visit = [&](Json item) {
    mark_gap();
    const Json& metadata = item["metadata"];
    listed.insert(Key{name_, metadata["namespace"].text(), metadata["name"].text()}.ToString());
    journal_.Add(name_, ReportOf(Report::kListed, std::move(item)));
  };
  ASSIGN_OR_RETURN(Listing listing, ListKind(*client_, kind_, commons_.wanted, visit, stop));
  mark_gap();
  const std::string& scope = listing.namespace_name;
  const bool is_fallback = !IsOneOf(scope, {"", commons_.wanted.namespace_name});
  if (is_fallback) Say(Concat("skipping ", name_, " outside the namespace ", scope, ": forbidden"));
  journal_.Sweep(Concat(name_, "/", scope, scope.empty() ? "" : "/"),
                 [&](const Object& object) { return listed.contains(object.key); });
  position_ = {kind_.resource.api_version, scope, listing.resource_version, WallNow(), is_fallback};
  journal_.Add(name_, {}, position_);
  return absl::OkStatus();
}

absl::Status Follower::Watch(const std::stop_token& stop) {
  const bool adds_kinds = IsOneOf(name_, {kDefinitions, "apiservices.apiregistration.k8s.io"});
  const auto visit = [&](std::string_view type, Json object) {
    backoff_.Reset();
    position_.resource_version = object["metadata"]["resourceVersion"].text();
    position_.heard = WallNow();
    if (type == "BOOKMARK") return journal_.Add(name_, {}, position_);
    const Report::Type report = type == "DELETED" ? Report::kGone : Report::kChanged;
    journal_.Add(name_, ReportOf(report, std::move(object)), position_);
    if (adds_kinds) commons_.ask_for_discovery();
  };
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = WatchFrom(*client_, kind_.resource, Position(position_), visit, stop);
  if (std::chrono::steady_clock::now() - start > 1min) backoff_.Reset();
  return status;
}

void Follower::Recover(const absl::Status& failure, const std::stop_token& stop) {
  const bool is_watching = !position_.resource_version.empty();
  const bool persists = backoff_.failures() >= kPatience;
  if (absl::IsPermissionDenied(failure)) {
    Say(Concat(is_watching ? "skipping the changes of " : "skipping ", name_, ": ",
               MessageOf(failure)));
    // A server that is starting forbids everything for a moment.
    if (backoff_.failures() < 2 * kPatience && journal_.Knows(name_)) return backoff_.Wait(stop);
    if (gap_.empty() && is_watching) LosePosition("it could not be watched");
    journal_.MarkUnfollowed(name_, "it may not be read");
    return Sleep(kForbiddenPause, stop);
  }
  if (is_watching && absl::IsOutOfRange(failure)) {
    LosePosition("the source no longer had the changes");
  } else if (is_watching && persists && absl::IsDataLoss(failure)) {
    LosePosition("the source's events were unreadable");
  } else if (!failure.ok()) {
    if (backoff_.failures() == 0 && commons_.is_reachable) commons_.ask_for_discovery();
    if (backoff_.failures() == kPatience && commons_.is_reachable)
      Say(Concat("cannot follow ", name_, ", and will keep trying: ", MessageOf(failure)));
  }
  backoff_.Wait(stop);
}

std::optional<Report> Follower::ReportOf(Report::Type type, Json item) {
  absl::StatusOr<std::shared_ptr<Object>> object = ReadItem(kind_, std::move(item));
  if (!object.ok()) {
    Say(std::string(MessageOf(object.status())));
    return std::nullopt;
  }
  return Report{type, *std::move(object)};
}

void Follower::Say(const std::string& line) {
  if (std::exchange(last_said_, line) != line) spdlog::warn("{}", Printable(line));
}

}  // namespace muster::record
