#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "controller/client/kubeconfig.h"
#include "store/value/json.h"

namespace muster {

struct ClientRequest {
  std::string method = "GET";
  std::string target;
  std::string body;
  std::string content_type = "application/json";
  std::string accept = "application/json";
  // Either ends an exchange over the network as Unavailable; `stop` within about a second.
  std::chrono::seconds timeout{};  // Zero for none.
  std::stop_token stop;
};

// Asks an API server. Not thread-safe.
class Client {
 public:
  using Receive = std::function<void(int status, std::string_view part)>;

  virtual ~Client() = default;

  // Passes on the body as it arrives. Fails only if the exchange does.
  virtual absl::Status Exchange(const ClientRequest& request, const Receive& receive) = 0;

  // These fail with the server's own message unless the status is one of success. The code is
  // as ErrorOfHttp gives it.
  absl::Status Stream(const ClientRequest& request,
                      const std::function<void(std::string_view)>& receive);
  absl::StatusOr<std::string> Text(const ClientRequest& request);
  absl::StatusOr<Json> Call(const ClientRequest& request);
};

// Unauthenticated for 401, PermissionDenied for 403, NotFound for 404, OutOfRange for 410, and
// else FailedPrecondition.
absl::Status ErrorOfHttp(int64_t code, const std::string& message);

// Keeps its connection between requests. After a 401 it renews the login, and tries once more.
std::unique_ptr<Client> MakeHttpsClient(const Endpoint& endpoint);

// Makes `text` safe as one segment of a path or one value of a query.
std::string UrlEscape(std::string_view text);

}  // namespace muster
