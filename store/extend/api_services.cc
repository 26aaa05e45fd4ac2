#include "store/extend/api_services.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/state/recording.h"

namespace muster {
namespace {

std::optional<Delegation> DelegationOf(const ObjectPtr& stored, const State& state) {
  if (stored == nullptr || !RecordedFrom(state).empty()) return std::nullopt;
  auto service = Parse<apiregistrationv1::APIService>(stored->bytes);
  if (!service.spec().has_service()) return std::nullopt;
  absl::StatusOr<ServiceAddress> address = AddressOf(service, state);
  if (absl::IsUnimplemented(address.status())) return std::nullopt;
  return Delegation{std::move(service), std::move(address)};
}

}  // namespace

std::optional<Delegation> Delegation::Find(const State& state, std::string_view group,
                                           std::string_view version) {
  return DelegationOf(state.Find(Concat(kApiServices, "//", version, ".", group)), state);
}

std::vector<Delegation> Delegation::All(const State& state) {
  std::vector<Delegation> all;
  for (const ObjectPtr& stored : state.List(Concat(kApiServices, "/"))) {
    if (std::optional<Delegation> each = DelegationOf(stored, state))
      all.push_back(*std::move(each));
  }
  return all;
}

absl::StatusOr<ServiceAddress> AddressOf(const apiregistrationv1::APIService& service,
                                         const State& state) {
  thread_local uint64_t turn = 0;
  const auto& named = service.spec().service();
  return ServiceAddress::Find(state, named.namespace_(), named.name(), named.port(), turn++);
}

}  // namespace muster
