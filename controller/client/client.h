#pragma once

#include <functional>
#include <memory>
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
};

// Asks an API server. Not thread-safe.
class Client {
 public:
  using Receive = std::function<void(int status, std::string_view part)>;

  virtual ~Client() = default;

  // Passes on the body as it arrives. Fails only if the exchange does.
  virtual absl::Status Exchange(const ClientRequest& request, const Receive& receive) = 0;

  // These fail with the server's own message unless the status is one of success. NotFound is
  // the code of a 404, and FailedPrecondition that of any other.
  absl::Status Stream(const ClientRequest& request,
                      const std::function<void(std::string_view)>& receive);
  absl::StatusOr<std::string> Text(const ClientRequest& request);
  absl::StatusOr<Json> Call(const ClientRequest& request);
};

// Keeps its connection between requests.
std::unique_ptr<Client> MakeHttpsClient(const Endpoint& endpoint);

// Makes `text` safe as one segment of a path or one value of a query.
std::string UrlEscape(std::string_view text);

}  // namespace muster
