#include "store/replica/presence.h"

#include "store/base/bell.h"

namespace muster {

using namespace std::chrono_literals;

Presence::Presence(Journal& journal, std::function<Journal::Member()> describe)
    : journal_(journal),
      describe_(std::move(describe)),
      lease_(journal.GrantLease().value_or(0)),
      thread_(std::bind_front(&Presence::Run, this)) {}

Presence::~Presence() {
  thread_ = {};
  Withdraw();
}

void Presence::Withdraw() {
  // If etcd does not hear of it, the lease soon runs out.
  if (const Journal::LeaseId lease = lease_.exchange(0)) journal_.RevokeLease(lease).IgnoreError();
}

void Presence::Run(const std::stop_token& stop) {
  std::pair<Journal::LeaseId, Revision> announced;
  for (Bell timer; !stop.stop_requested(); timer.Await(stop, 300ms)) {
    Journal::LeaseId lease = lease_;
    if (lease == 0 || absl::IsNotFound(journal_.RenewLease(lease))) {
      lease_ = lease = journal_.GrantLease().value_or(0);
      if (lease == 0) continue;
    }
    const Journal::Member member = describe_();
    if (announced != std::pair(lease, member.revision) && journal_.Announce(lease, member).ok())
      announced = {lease, member.revision};
  }
}

}  // namespace muster
