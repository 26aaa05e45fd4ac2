// The groups and versions that other servers serve.
#pragma once

#include "store/extend/service_address.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/apiregistration_v1.pb.h"

namespace muster {

inline constexpr std::string_view kApiServices = "apiservices.apiregistration.k8s.io";
// The name in the certificate by which those servers know that they may believe who the caller is.
inline constexpr std::string_view kAggregatorName = "system:muster:aggregator";
// The condition of an APIService that names no Service.
inline constexpr Condition kLocallyAvailable = {"Available", "True", "Local",
                                                "Local APIServices are always available"};

struct Delegation {
  // Nothing if Muster answers for it itself: there is no such APIService, it is local, or only
  // simulated pods stand behind it.
  static std::optional<Delegation> Find(const State& state, std::string_view group,
                                        std::string_view version);
  static std::vector<Delegation> All(const State& state);

  apiregistrationv1::APIService service;
  absl::StatusOr<ServiceAddress> address;
};

absl::StatusOr<ServiceAddress> AddressOf(const apiregistrationv1::APIService& service,
                                         const State& state);

}  // namespace muster
