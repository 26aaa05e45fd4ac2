#pragma once

#include <optional>

#include "store/replica/etcd.h"
#include "store/replica/sealer.h"

namespace muster {

// What the replicas keep in etcd; docs/replicas.md has the keys. Thread-safe.
class Journal {
 public:
  using LeaseId = int64_t;

  // The end of the log.
  struct Head {
    bool operator==(const Head&) const = default;

    std::string cluster;  // Empty if none has been founded.
    Revision revision = 0;
  };

  struct Leader {
    int64_t term = 0;  // It rises with each leader, and is 0 if there is none.
    std::string url;
  };

  struct Member {
    Revision revision = 0;  // That its own log has reached.
    std::string url;
  };

  struct News {
    Head head;
    Leader leader;
    // Whole batches that follow the reader's revision. If there are none although the head is
    // further on, etcd no longer has them.
    std::vector<Event> events;
  };

  // `etcd` and `sealer` must outlive this object.
  Journal(Etcd& etcd, const Sealer& sealer, std::string_view prefix);

  absl::StatusOr<Head> ReadHead();
  // Without `own`, or if that is of another cluster, it brings no events.
  absl::StatusOr<News> ReadNews(const std::optional<Head>& own);
  absl::StatusOr<std::vector<Member>> ReadMembers();
  // Calls `hear` when there may be news. It returns as Etcd::Watch does.
  void Listen(absl::FunctionRef<void()> hear, absl::FunctionRef<bool()> goes_on);

  // Does nothing if a cluster has been founded.
  absl::Status Found(const Head& head);

  // What is tied to a lease goes within about two seconds of its last renewal.
  absl::StatusOr<LeaseId> GrantLease();
  // Fails with NotFound if it has run out.
  absl::Status RenewLease(LeaseId lease);
  absl::Status RevokeLease(LeaseId lease);
  absl::Status Announce(LeaseId lease, const Member& member);

  // Returns the new term, or 0 if there is a leader or the log goes on beyond `own`.
  absl::StatusOr<int64_t> Campaign(LeaseId lease, const Head& own, std::string_view url);

  // Appends all of `events` or none, if `term` still leads, and returns the bytes that they take.
  // After a failure it is unknown which.
  absl::StatusOr<size_t> Append(int64_t term, std::string_view cluster,
                                std::span<const Event> events);

  // Drops the batches up to `last`, and has etcd forget them.
  absl::Status Trim(int64_t term, Revision last);

 private:
  std::string Key(std::string_view name) const;
  std::string Key(std::string_view folder, Revision revision) const;
  absl::StatusOr<std::optional<std::string>> ReadBatch(Revision first, std::string_view entry);

  Etcd& etcd_;
  const Sealer& sealer_;
  const std::string prefix_;
};

}  // namespace muster
