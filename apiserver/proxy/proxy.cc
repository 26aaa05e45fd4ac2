#include "apiserver/proxy/proxy.h"

#include <sys/resource.h>

#include "apiserver/proxy/exchange.h"
#include "apiserver/proxy/headers.h"
#include "apiserver/proxy/kubelet_trust.h"
#include "apiserver/rest/format.h"
#include "store/codec/json_text.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

// Unless descriptors abound, these come out of what the listener leaves for the store's files.
size_t MaxConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur >= 65536 ? 8192 : std::min<size_t>(512, files.rlim_cur / 8);
}

// Clients show the message of a Status, but not the plain text in which a kubelet complains.
absl::Status KubeletError(const HttpResponse& response) {
  const std::string text = IsUtf8(response.body) ? Printable(Trim(response.body)) : "";
  if (response.status == 400) return ApiError(400, "BadRequest", text);
  if (response.status == 404) return ApiError(404, "NotFound", text);
  return ApiError(
      500, "InternalError",
      response.status == 401
          ? "the kubelet does not accept the server's certificate; set its "
            "authentication.x509.clientCAFile to a copy of the cluster's pki/ca.crt"
          : fmt::format("the kubelet answered with status {}: {}", response.status, text));
}

HttpResponse ForCaller(const PassageTarget& target, absl::StatusOr<HttpResponse> answer) {
  if (!answer.ok()) return ErrorResponse(answer.status());
  if (!target.passage->is_proxy() && answer->status >= 300)
    return ErrorResponse(KubeletError(*answer));
  if (target.passage->subresource == "log") {
    // What a container prints must not be taken for a page.
    answer->headers.clear();
    answer->content_type = "text/plain";
  }
  AdaptHeaders(target, *answer);
  return *std::move(answer);
}

}  // namespace

Proxy::Proxy(Store& store, const TlsContext* tls, uint16_t own_port, Relay* relay)
    : store_(store),
      tls_(tls),
      own_port_(own_port),
      relay_(relay),
      connections_(MaxConnections()) {}

absl::Status Proxy::Serve(const State& state, const PassageCall& call, Loop& loop,
                          Respond& respond) {
  RETURN_IF_ERROR(AuthorizePassage(state, call));
  ASSIGN_OR_RETURN(const Destination destination, Locate(state, call));
  if (tls_ == nullptr)
    return ApiError(503, "ServiceUnavailable", "only a running server reaches kubelets and pods");
  auto ticket = connections_.Take(call.http.user->name, connections_.total() / 2);
  if (ticket == nullptr)
    return ApiError(429, "TooManyRequests", "too many connections to kubelets and pods are open");

  const Passage& passage = *call.target.passage;
  StartExchange(
      loop,
      {.destination = destination,
       .request = OnwardRequest(call, destination),
       .is_head = call.http.method == "HEAD",
       .may_upgrade = passage.subresource != "log" && WantsUpgrade(call.http),
       .reads_errors = !passage.is_proxy(),
       .tls = tls_,
       .own_port = own_port_,
       .vet = std::bind_front(VetKubelet, std::ref(store_), relay_, std::ref(loop),
                              destination.kubelet_of),
       .ticket = std::move(ticket)},
      [target = call.target, respond = std::move(respond)](absl::StatusOr<HttpResponse> answer) {
        respond(ForCaller(target, std::move(answer)));
      });
  return absl::OkStatus();
}

}  // namespace muster
