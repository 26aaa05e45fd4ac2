#include "store/rules/kinds.h"
#include "store/schema/proto/coordination_v1.pb.h"

namespace muster {
namespace {

using coordinationv1::Lease;

class ForLeases final : public KindRules<Lease> {
 public:
  ForLeases() : KindRules({.is_created_by_update = true}) {}

 private:
  void Validate(const Lease& lease, const Lease* /*old*/, const Context& /*context*/,
                const Path& at) const override {
    if (lease.spec().has_lease_duration_seconds())
      at["spec.leaseDurationSeconds"].AtLeast(lease.spec().lease_duration_seconds(), 1);
    at["spec.leaseTransitions"].AtLeast(lease.spec().lease_transitions(), 0);
  }
};

}  // namespace

const Rules& LeaseRules() { return Shared<ForLeases>(); }

}  // namespace muster
