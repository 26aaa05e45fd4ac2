#include "store/replica/replica.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "store/base/text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// News comes by a watch. This is for when that has silently died.
constexpr Duration kPollPeriod = 250ms;

bool IsFinal(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsDataLoss(status);
}

}  // namespace

StoreReplica::StoreReplica(Store& store, Journal& journal, const Sealer& sealer, Options options)
    : store_(store),
      journal_(journal),
      options_(std::move(options)),
      membership_(options_.folder, store, sealer.fingerprint()),
      barrier_(store, std::bind_front(&StoreReplica::ReadHead, this)) {}

absl::StatusOr<StoreReplica::Ending> StoreReplica::Run(const std::stop_token& stop) {
  const absl::Cleanup leave = [&] {
    presence_.reset();
    barrier_.Close();
  };
  const std::jthread listener([&](const std::stop_token& done) {
    const auto goes_on = [&] { return !done.stop_requested() && !store_.leads(); };
    for (Bell timer; !done.stop_requested(); timer.Await(done, 100ms)) {
      if (goes_on()) journal_.Listen([&] { bell_.Ring(); }, goes_on);
    }
  });
  for (; !stop.stop_requested(); bell_.Await(stop, kPollPeriod)) {
    absl::Status status = presence_ ? Follow(stop) : Join(stop);
    if (IsFinal(status)) return status;
    if (has_copied_) return Ending::kCopied;
    if (std::exchange(last_trouble_, status.ToString()) != last_trouble_ && !status.ok() &&
        !absl::IsCancelled(status))
      spdlog::warn("{}", Printable(MessageOf(status)));
  }
  return Ending::kStopped;
}

void StoreReplica::AwaitPresent(Barrier::Done done) {
  std::unique_lock lock(mutex_);
  const absl::Status contact = contact_;
  lock.unlock();
  contact.ok() ? barrier_.Pass(std::move(done)) : done(contact);
}

std::string StoreReplica::leader_url() const {
  const std::scoped_lock lock(mutex_);
  return leader_url_;
}

absl::StatusOr<Revision> StoreReplica::ReadHead() {
  ASSIGN_OR_RETURN(const Journal::Head head, journal_.ReadHead());
  const std::scoped_lock lock(mutex_);
  if (cluster_.empty() || head.cluster != cluster_)
    return absl::UnavailableError("it has not joined its cluster");
  // A log with nothing in it has yet to be given its namespaces and roles.
  return std::max<Revision>(head.revision, 1);
}

absl::Status StoreReplica::Join(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Journal::News news, ReadNews(std::nullopt));
  const auto deadline = std::chrono::steady_clock::now() + options_.founding_delay;
  while (news.head.cluster.empty() && std::chrono::steady_clock::now() < deadline) {
    bell_.Await(stop, kPollPeriod);
    if (stop.stop_requested()) return absl::OkStatus();
    ASSIGN_OR_RETURN(news, ReadNews(std::nullopt));
  }
  ASSIGN_OR_RETURN(std::string cluster, membership_.Join(journal_));
  presence_.emplace(journal_, [this] {
    return Journal::Member{store_.Snapshot().revision(), options_.url};
  });
  const std::scoped_lock lock(mutex_);
  cluster_ = std::move(cluster);
  bell_.Ring();
  return absl::OkStatus();
}

absl::Status StoreReplica::Follow(const std::stop_token& stop) {
  const Journal::Head own{cluster_, store_.Snapshot().revision()};
  ASSIGN_OR_RETURN(Journal::News news, ReadNews(own));
  RETURN_IF_ERROR(membership_.Check(cluster_, news.head));
  if (news.head != own && news.events.empty()) return CopyFromPeer(stop);
  if (!news.events.empty()) store_.Adopt(std::move(news.events));
  if (store_.Snapshot().revision() < news.head.revision) {
    bell_.Ring();
    return absl::OkStatus();
  }
  if (news.leader.term != 0 && news.head.revision > 0) options_.on_present();
  const Journal::LeaseId lease = presence_->lease();
  if (news.leader.term != 0 || lease == 0) return absl::OkStatus();

  const absl::StatusOr<int64_t> term = journal_.Campaign(lease, news.head, options_.url);
  if (term.ok() && *term == 0) return absl::OkStatus();
  absl::Status status =
      term.ok() ? Lead(*term, stop) : absl::UnavailableError(term.status().message());
  presence_->Withdraw();  // Also if a campaign was won but its answer lost.
  return status;
}

absl::Status StoreReplica::Lead(int64_t term, const std::stop_token& stop) {
  Backlog backlog;
  backlog.Add(store_.Snapshot().revision(), 0, store_.Now().uptime);
  const auto replicate = [&](std::span<const Event> events) {
    const absl::StatusOr<size_t> bytes = journal_.Append(term, cluster_, events);
    if (bytes.ok()) {
      backlog.Add(events.back().revision(), *bytes, store_.Now().uptime);
    } else {
      spdlog::warn("a write failed: {}", Printable(MessageOf(bytes.status())));
      bell_.Ring();
    }
    return bytes.status();
  };
  ASSIGN_OR_RETURN(Opening opening, options_.open());
  if (!opening.events.empty()) {
    RETURN_IF_ERROR(replicate(opening.events));
    store_.Adopt(std::move(opening.events));
  }
  store_.Lead(std::move(opening.controllers), replicate);
  NoteLeader(options_.url);
  absl::Status status = options_.on_lead();
  if (status.ok()) options_.on_present();
  if (status.ok()) status = HoldOffice(term, backlog, stop);
  store_.Follow();
  options_.on_follow();
  return Within("no longer the leader", status);
}

absl::Status StoreReplica::HoldOffice(int64_t term, Backlog& backlog, const std::stop_token& stop) {
  Uptime next_trim{};
  for (; !stop.stop_requested(); bell_.Await(stop, kPollPeriod)) {
    if (!store_.leads()) return absl::AbortedError("etcd did not take a batch");
    ASSIGN_OR_RETURN(const Journal::News news, ReadNews(std::nullopt));
    if (news.leader.term != term) return absl::AbortedError("its lease has run out");
    const Uptime now = store_.Now().uptime;
    if (now < next_trim) continue;
    next_trim = now + 1s;
    const absl::StatusOr<std::vector<Journal::Member>> members = journal_.ReadMembers();
    if (!members.ok() || members->empty()) continue;
    const Revision slowest = std::ranges::min(*members, {}, &Journal::Member::revision).revision;
    // What a failure leaves goes with the next.
    if (const Revision last = backlog.TakeExpired(slowest, now))
      journal_.Trim(term, last).IgnoreError();
  }
  return absl::CancelledError("it is stopping");
}

absl::Status StoreReplica::CopyFromPeer(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::vector<Journal::Member> peers, journal_.ReadMembers());
  std::ranges::sort(peers, std::greater(), &Journal::Member::revision);
  absl::Status status = absl::UnavailableError("no replica that has it is up");
  for (const Journal::Member& peer : peers) {
    if (peer.revision <= store_.Snapshot().revision()) break;
    status = options_.copy_from(peer.url, stop);
    has_copied_ = status.ok();
    if (has_copied_) return status;
  }
  return absl::UnavailableError(Concat("waiting to copy the log from a peer: ", MessageOf(status)));
}

absl::StatusOr<Journal::News> StoreReplica::ReadNews(const std::optional<Journal::Head>& own) {
  absl::StatusOr<Journal::News> news = journal_.ReadNews(own);
  NoteContact(news.status());
  if (news.ok()) NoteLeader(news->leader.url);
  if (news.ok() || absl::IsDataLoss(news.status())) return news;
  return absl::UnavailableError("waiting for etcd");
}

void StoreReplica::NoteContact(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  const bool was_in_touch = std::exchange(contact_, status).ok();
  lock.unlock();
  if (was_in_touch == status.ok()) return;
  if (status.ok()) return spdlog::info("in touch with etcd");
  spdlog::warn("refusing requests: {}", Printable(MessageOf(status)));
  options_.on_cut_off();
  NoteLeader("");
}

void StoreReplica::NoteLeader(const std::string& url) {
  std::unique_lock lock(mutex_);
  if (std::exchange(leader_url_, url) == url) return;
  lock.unlock();
  if (!url.empty()) spdlog::info("the leader is {}", Printable(url));
  options_.on_new_leader();
}

}  // namespace muster
