#pragma once

#include "controller/network/backends.h"
#include "store/schema/proto/discovery_v1.pb.h"

namespace muster {

// Packs endpoints into the EndpointSlices of one owner. An endpoint stays in its slice, so a
// change rewrites few of them, and every node is sent little.
class SlicePacker {
 public:
  // `manager` is the value of their `managed-by` label, and a constant.
  SlicePacker(const Object& owner, std::string_view manager, Labels labels, int most_per_slice);

  void Add(const corev1::EndpointAddress& address, const EndpointPorts& ports,
           discoveryv1::Endpoint rest);

  // Has an empty slice stand for the address type if it has no endpoints.
  void KeepPlace(std::string_view address_type);

  void PlanWrites(const State& state, Plan& plan) &&;

 private:
  // The endpoints with one address type and one set of ports.
  struct Group {
    discoveryv1::EndpointSlice bare;
    absl::btree_map<std::string, discoveryv1::Endpoint> unplaced;
  };

  Group& GroupFor(std::string_view address_type, const EndpointPorts& ports);
  void TopUp(discoveryv1::EndpointSlice& slice, Group& group) const;

  const Object& owner_;
  const std::string_view manager_;
  Labels labels_;
  const int most_per_slice_;
  absl::btree_map<std::string, Group> groups_;
};

// The key of the owner of a slice that `manager` keeps, or nothing.
std::string KeeperOfSlice(const Object& slice, std::string_view manager,
                          std::string_view owner_resource);

}  // namespace muster
