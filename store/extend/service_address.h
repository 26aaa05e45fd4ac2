// Where the webhooks and API servers behind a Service are dialled.
#pragma once

#include "store/net/http_pool.h"
#include "store/state/state.h"
#include "store/value/entries.h"

namespace muster {

struct ServiceAddress {
  // Returns a ready endpoint, so that the server needs no kube-proxy; `choice` picks among them.
  // Fails with NotFound if there is no such Service, with Unimplemented if only simulated pods can
  // stand behind it, with FailedPrecondition if it has no EndpointSlice, and else with Unavailable.
  static absl::StatusOr<ServiceAddress> Find(const State& state, std::string_view namespace_name,
                                             std::string_view name, int32_t port, uint64_t choice);

  std::string Authority() const;  // HOST:PORT

  std::string host;
  int32_t port = 0;
  std::string server_name;  // Which its certificate must have.
};

// The first that Muster speaks of the versions that a webhook does.
std::string_view ReviewVersion(const Repeated<std::string>& versions);

// For a WebhookClientConfig of either API group.
template <typename Config>
absl::StatusOr<HttpPool::Request> RequestTo(const Config& config, const State& state,
                                            uint64_t choice, std::chrono::seconds timeout) {
  HttpPool::Request request{
      .url = config.url(), .authority = config.ca_bundle(), .timeout = timeout};
  if (config.has_service()) {
    const auto& service = config.service();
    ASSIGN_OR_RETURN(
        const ServiceAddress address,
        ServiceAddress::Find(state, service.namespace_(), service.name(), service.port(), choice));
    request.url =
        fmt::format("https://{}:{}{}", address.server_name, service.port(), service.path());
    request.address = address.Authority();
  }
  request.url += fmt::format("?timeout={}s", timeout.count());
  return request;
}

}  // namespace muster
