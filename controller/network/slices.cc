#include "controller/network/slices.h"

#include "controller/runtime/owning.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

using discoveryv1::EndpointSlice;

constexpr std::string_view kManagerLabel = "endpointslice.kubernetes.io/managed-by";

std::string ShapeOf(const EndpointSlice& slice) {
  std::vector<std::string> ports;
  for (const discoveryv1::EndpointPort& port : slice.ports())
    ports.push_back(port.SerializeAsString());
  std::ranges::sort(ports);
  return slice.address_type() + Join(ports, "/");
}

std::string IdentityOf(const discoveryv1::Endpoint& endpoint) {
  return Concat(endpoint.target_ref().name(), "/", Join(endpoint.addresses(), ","));
}

}  // namespace

SlicePacker::SlicePacker(const Object& owner, std::string_view manager, Labels labels,
                         int most_per_slice)
    : owner_(owner),
      manager_(manager),
      labels_(std::move(labels)),
      most_per_slice_(most_per_slice) {
  Slot(&labels_, kServiceNameLabel) = owner.name();
  Slot(&labels_, kManagerLabel) = manager;
}

void SlicePacker::Add(const corev1::EndpointAddress& address, const EndpointPorts& ports,
                      discoveryv1::Endpoint rest) {
  rest.add_addresses(address.ip());
  if (!address.hostname().empty()) rest.set_hostname(address.hostname());
  if (address.has_node_name()) rest.set_node_name(address.node_name());
  if (address.has_target_ref()) *rest.mutable_target_ref() = address.target_ref();
  std::string identity = IdentityOf(rest);
  GroupFor(IpVersion(address.ip()) == 6 ? "IPv6" : "IPv4", ports)
      .unplaced.try_emplace(std::move(identity), std::move(rest));
}

void SlicePacker::KeepPlace(std::string_view address_type) {
  if (std::ranges::none_of(groups_,
                           [&](const auto& each) { return each.first.starts_with(address_type); }))
    GroupFor(address_type, {});
}

SlicePacker::Group& SlicePacker::GroupFor(std::string_view address_type,
                                          const EndpointPorts& ports) {
  EndpointSlice bare;
  bare.set_address_type(std::string(address_type));
  for (const corev1::EndpointPort& from : ports) {
    discoveryv1::EndpointPort& port = *bare.add_ports();
    port.set_name(from.name());
    port.set_protocol(from.protocol());
    port.set_port(from.port());
    if (from.has_app_protocol()) port.set_app_protocol(from.app_protocol());
  }
  const std::string shape = ShapeOf(bare);
  return groups_.try_emplace(shape, Group{std::move(bare)}).first->second;
}

void SlicePacker::TopUp(EndpointSlice& slice, Group& group) const {
  while (!group.unplaced.empty() && slice.endpoints_size() < most_per_slice_)
    *slice.add_endpoints() = std::move(group.unplaced.extract(group.unplaced.begin()).mapped());
}

void SlicePacker::PlanWrites(const State& state, Plan& plan) && {
  struct Place {
    ObjectPtr stored;
    EndpointSlice slice;
  };
  std::vector<Place> kept;
  std::vector<Place> emptied;
  StringSet placed_shapes;
  const std::string_view space = owner_.metadata().namespace_name();
  for (const ObjectPtr& stored : state.ListTerm(OwnedBy(owner_.metadata().uid()),
                                                ResourceOf<EndpointSlice>().Prefix(space))) {
    if (stored->metadata().Label(kManagerLabel) != manager_ || stored->metadata().is_terminating())
      continue;
    auto slice = Parse<EndpointSlice>(stored->Versioned());
    const auto group = groups_.find(ShapeOf(slice));
    Repeated<discoveryv1::Endpoint> old;
    old.Swap(slice.mutable_endpoints());
    for (const discoveryv1::Endpoint& endpoint : old) {
      if (group == groups_.end()) break;
      if (auto wanted = group->second.unplaced.extract(IdentityOf(endpoint)))
        *slice.add_endpoints() = std::move(wanted.mapped());
    }
    (slice.endpoints().empty() ? emptied : kept).push_back({stored, std::move(slice)});
  }
  for (Place& place : kept)
    TopUp(place.slice, groups_.at(*placed_shapes.insert(ShapeOf(place.slice)).first));

  for (auto& [shape, group] : groups_) {
    while (!group.unplaced.empty() || !placed_shapes.contains(shape)) {
      placed_shapes.insert(shape);
      // A slice's address type cannot change, but all else can.
      const auto spare =
          std::ranges::find(emptied, group.bare.address_type(),
                            [](const Place& each) { return each.slice.address_type(); });
      Place& place = kept.emplace_back(spare != emptied.end() ? std::move(*spare)
                                                              : Place{nullptr, group.bare});
      if (spare != emptied.end()) emptied.erase(spare);
      *place.slice.mutable_ports() = group.bare.ports();
      TopUp(place.slice, group);
    }
  }

  for (auto& [stored, slice] : kept) {
    metav1::ObjectMeta& metadata = *slice.mutable_metadata();
    *metadata.mutable_labels() = labels_;
    if (stored == nullptr) {
      metadata.set_generate_name(Concat(owner_.name(), "-"));
      metadata.set_namespace_(std::string(space));
      *metadata.add_owner_references() = ControlledBy(owner_);
      plan.writes.push_front(CreateRequest(slice));
    } else if (!Equivalent(TypeOf<EndpointSlice>(), stored->Versioned(),
                           slice.SerializeAsString())) {
      plan.writes.push_back(UpdateRequest(slice));
    }
  }
  for (const Place& place : emptied) plan.writes.push_back(DeleteRequest(*place.stored));
}

std::string KeeperOfSlice(const Object& slice, std::string_view manager,
                          std::string_view owner_resource) {
  if (!slice.Is(ResourceOf<EndpointSlice>().storage_name) ||
      slice.metadata().Label(kManagerLabel) != manager)
    return "";
  return Key{owner_resource, slice.metadata().namespace_name(),
             slice.metadata().Label(kServiceNameLabel).value_or("")}
      .ToString();
}

}  // namespace muster
