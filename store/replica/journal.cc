#include "store/replica/journal.h"

#include "store/base/text.h"
#include "store/schema/proto/etcd.pb.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Operations = google::protobuf::RepeatedPtrField<etcd::RequestOp>;

constexpr std::string_view kHead = "head";
constexpr std::string_view kLeader = "leader";
constexpr std::string_view kLog = "log/";
constexpr std::string_view kParts = "parts/";
constexpr std::string_view kMembers = "members/";

constexpr size_t kPartBytes = size_t{512} << 10;  // etcd takes 1.5 MiB by default.
constexpr int kBatchesAtOnce = 64;
constexpr int kLeaseSeconds = 2;  // The least that etcd grants by default.
// It outlasts an election among etcd's own members.
constexpr Duration kPatience = 3s;

std::string EndOfFolder(std::string folder) {
  ++folder.back();
  return folder;
}

etcd::Range& Get(Operations* operations, std::string key, std::string end = "") {
  etcd::Range& range = *operations->Add()->mutable_request_range();
  range.set_key(std::move(key));
  range.set_range_end(std::move(end));
  return range;
}

void Put(etcd::TxnRequest& request, std::string key, std::string value, int64_t lease = 0) {
  etcd::Put& put = *request.add_success()->mutable_request_put();
  put.set_key(std::move(key));
  put.set_value(std::move(value));
  put.set_lease(lease);
}

// A key that is absent was created at 0.
void IfCreatedAt(etcd::TxnRequest& request, std::string key, int64_t revision) {
  etcd::Compare& compare = *request.add_compare();
  compare.set_key(std::move(key));
  compare.set_target(etcd::Compare::CREATE);
  compare.set_create_revision(revision);
}

void IfHolds(etcd::TxnRequest& request, std::string key, std::string value) {
  etcd::Compare& compare = *request.add_compare();
  compare.set_key(std::move(key));
  compare.set_target(etcd::Compare::VALUE);
  compare.set_value(std::move(value));
}

absl::StatusOr<etcd::TxnResponse> Run(Etcd& etcd, const etcd::TxnRequest& request) {
  etcd::TxnResponse response;
  RETURN_IF_ERROR(etcd.Call("KV/Txn", request, response, kPatience));
  if (response.responses_size() !=
      (response.succeeded() ? request.success() : request.failure()).size())
    return absl::InternalError("etcd answered other than it was asked");
  return response;
}

const etcd::KeyValue& Single(const etcd::TxnResponse& response, int operation) {
  const auto& found = response.responses(operation).response_range().kvs();
  return found.empty() ? etcd::KeyValue::default_instance() : found[0];
}

std::string Numbered(int64_t number, std::string_view text) {
  return fmt::format("{} {}", number, text);
}

std::pair<int64_t, std::string_view> CutNumber(std::string_view value) {
  const auto [number, rest] = Cut(value, ' ');
  return {ParseInteger<int64_t>(number).value_or(0), rest};
}

Journal::Head HeadIn(const etcd::KeyValue& stored) {
  const auto [revision, cluster] = CutNumber(stored.value());
  return {std::string(cluster), revision};
}

absl::Status Deposed() { return absl::AbortedError("another term has begun"); }

}  // namespace

Journal::Journal(Etcd& etcd, const Sealer& sealer, std::string_view prefix)
    : etcd_(etcd), sealer_(sealer), prefix_(Concat(prefix, prefix.ends_with('/') ? "" : "/")) {}

std::string Journal::Key(std::string_view name) const { return Concat(prefix_, name); }

std::string Journal::Key(std::string_view folder, Revision revision) const {
  return fmt::format("{}{}{:019}", prefix_, folder, revision);
}

absl::StatusOr<Journal::Head> Journal::ReadHead() {
  etcd::TxnRequest request;
  Get(request.mutable_success(), Key(kHead));
  ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
  return HeadIn(Single(response, 0));
}

absl::StatusOr<Journal::News> Journal::ReadNews(const std::optional<Head>& own) {
  etcd::TxnRequest request;
  Get(request.mutable_success(), Key(kHead));
  Get(request.mutable_success(), Key(kLeader));
  if (own) {
    Get(request.mutable_success(), Key(kLog, own->revision + 1), EndOfFolder(Key(kLog)))
        .set_limit(kBatchesAtOnce);
  }
  ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
  News news{HeadIn(Single(response, 0)),
            {Single(response, 1).create_revision(), Single(response, 1).value()}};
  if (!own || own->cluster != news.head.cluster) return news;
  for (const etcd::KeyValue& entry : response.responses(2).response_range().kvs()) {
    const Revision first = own->revision + std::ssize(news.events) + 1;
    if (entry.key() != Key(kLog, first)) break;
    ASSIGN_OR_RETURN(std::optional<std::string> sealed, ReadBatch(first, entry.value()));
    if (!sealed) break;
    ASSIGN_OR_RETURN(std::vector<Event> events, sealer_.Unseal(*std::move(sealed)));
    if (events.front().revision() != first)
      return absl::DataLossError("etcd holds a batch out of place");
    std::ranges::move(events, std::back_inserter(news.events));
  }
  return news;
}

// An entry is its term, the number of parts before it, and the last part.
absl::StatusOr<std::optional<std::string>> Journal::ReadBatch(Revision first,
                                                              std::string_view entry) {
  const auto [term, rest] = CutNumber(entry);
  const auto [parts, last] = CutNumber(rest);
  std::string sealed;
  for (int64_t part = 0; part < parts; ++part) {
    etcd::TxnRequest request;
    Get(request.mutable_success(), fmt::format("{}/{}/{}", Key(kParts, first), term, part));
    ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
    if (Single(response, 0).value().empty()) return std::nullopt;  // It has just been trimmed.
    sealed += Single(response, 0).value();
  }
  return sealed.append(last);
}

absl::StatusOr<std::vector<Journal::Member>> Journal::ReadMembers() {
  etcd::TxnRequest request;
  Get(request.mutable_success(), Key(kMembers), EndOfFolder(Key(kMembers)));
  ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
  std::vector<Member> members;
  for (const etcd::KeyValue& each : response.responses(0).response_range().kvs()) {
    const auto [revision, url] = CutNumber(each.value());
    members.push_back({revision, std::string(url)});
  }
  return members;
}

void Journal::Listen(absl::FunctionRef<void()> hear, absl::FunctionRef<bool()> goes_on) {
  etcd::WatchRequest request;
  request.mutable_create_request()->set_key(Key(kHead));
  request.mutable_create_request()->set_range_end(Key(kLeader) + "/");
  etcd_.Watch(request, hear, goes_on);
}

absl::Status Journal::Found(const Head& head) {
  etcd::TxnRequest request;
  IfCreatedAt(request, Key(kHead), 0);
  Put(request, Key(kHead), Numbered(head.revision, head.cluster));
  return Run(etcd_, request).status();
}

absl::StatusOr<Journal::LeaseId> Journal::GrantLease() {
  etcd::LeaseGrantRequest request;
  request.set_ttl(kLeaseSeconds);
  etcd::LeaseResponse response;
  RETURN_IF_ERROR(etcd_.Call("Lease/LeaseGrant", request, response, kPatience));
  return response.id();
}

absl::Status Journal::RenewLease(LeaseId lease) {
  etcd::LeaseRequest request;
  request.set_id(lease);
  etcd::LeaseResponse response;
  RETURN_IF_ERROR(etcd_.Call("Lease/LeaseKeepAlive", request, response, kPatience));
  return response.ttl() > 0 ? absl::OkStatus() : absl::NotFoundError("the lease has run out");
}

absl::Status Journal::RevokeLease(LeaseId lease) {
  etcd::LeaseRequest request;
  request.set_id(lease);
  etcd::LeaseResponse ignored;
  return etcd_.Call("Lease/LeaseRevoke", request, ignored, 500ms);
}

absl::Status Journal::Announce(LeaseId lease, const Member& member) {
  etcd::TxnRequest request;
  Put(request, Key(kMembers, lease), Numbered(member.revision, member.url), lease);
  return Run(etcd_, request).status();
}

absl::StatusOr<int64_t> Journal::Campaign(LeaseId lease, const Head& own, std::string_view url) {
  etcd::TxnRequest request;
  IfCreatedAt(request, Key(kLeader), 0);
  IfHolds(request, Key(kHead), Numbered(own.revision, own.cluster));
  Put(request, Key(kLeader), std::string(url), lease);
  Get(request.mutable_failure(), Key(kLeader));
  ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
  if (response.succeeded()) return response.header().revision();
  // An earlier try of this request may have won.
  return Single(response, 0).lease() == lease ? Single(response, 0).create_revision() : 0;
}

absl::StatusOr<size_t> Journal::Append(int64_t term, std::string_view cluster,
                                       std::span<const Event> events) {
  const Revision first = events.front().revision();
  const std::string sealed = sealer_.Seal(events);
  std::string_view rest = sealed;
  etcd::TxnRequest request;
  IfCreatedAt(request, Key(kLeader), term);
  // It makes a request that is repeated, or that arrives late, do nothing.
  IfHolds(request, Key(kHead), Numbered(first - 1, cluster));
  // Parts count for nothing until an entry names them.
  int64_t parts = 0;
  for (; rest.size() > kPartBytes; rest.remove_prefix(kPartBytes), request.clear_success()) {
    Put(request, fmt::format("{}/{}/{}", Key(kParts, first), term, parts++),
        std::string(rest.substr(0, kPartBytes)));
    ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
    if (!response.succeeded()) return Deposed();
  }
  const Head next{std::string(cluster), events.back().revision()};
  Put(request, Key(kLog, first), Numbered(term, Numbered(parts, rest)));
  Put(request, Key(kHead), Numbered(next.revision, next.cluster));
  Get(request.mutable_failure(), Key(kHead));
  Get(request.mutable_failure(), Key(kLeader));
  ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
  const bool is_in = response.succeeded() || (HeadIn(Single(response, 0)) == next &&
                                              Single(response, 1).create_revision() == term);
  return is_in ? absl::StatusOr<size_t>(sealed.size()) : Deposed();
}

absl::Status Journal::Trim(int64_t term, Revision last) {
  etcd::TxnRequest request;
  IfCreatedAt(request, Key(kLeader), term);
  for (const std::string_view folder : {kLog, kParts}) {
    etcd::Range& range = *request.add_success()->mutable_request_delete_range();
    range.set_key(Key(folder));
    range.set_range_end(Key(folder, last + 1));
  }
  ASSIGN_OR_RETURN(const etcd::TxnResponse response, Run(etcd_, request));
  if (!response.succeeded()) return Deposed();
  etcd::CompactionRequest compaction;
  compaction.set_revision(response.header().revision());
  etcd::CompactionRequest ignored;
  const absl::Status status = etcd_.Call("KV/Compact", compaction, ignored, kPatience);
  return absl::IsOutOfRange(status) ? absl::OkStatus() : status;  // It is compacted already.
}

}  // namespace muster
