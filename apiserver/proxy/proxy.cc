#include "apiserver/proxy/proxy.h"

#include <sys/resource.h>

#include "apiserver/proxy/headers.h"
#include "apiserver/proxy/kubelet_trust.h"
#include "apiserver/rest/connect.h"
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

Proxy::Proxy(Store& store, ProxyTls tls, uint16_t own_port, Relay* relay)
    : store_(store),
      tls_(tls),
      own_port_(own_port),
      relay_(relay),
      connections_(MaxConnections()) {}

absl::Status Proxy::Serve(const State& state, PassageCall call, Loop& loop, Respond& respond) {
  RETURN_IF_ERROR(AuthorizePassage(state, call));
  // Kubernetes takes a log for a plain read.
  if (call.target.passage->subresource == "log" || !HasAdmissionExtensions(state))
    return Connect(state, call, loop, respond);
  std::vector<PendingWrite> asked = {store_.Prepare(ConnectRequest(call))};
  if (!asked[0].prepared.awaits_webhooks()) {
    RETURN_IF_ERROR(asked[0].prepared.outcome.status());
    return Connect(state, call, loop, respond);
  }
  auto go_on = [this, call = std::move(call), &loop,
                respond = std::move(respond)](absl::Status verdict) mutable {
    if (verdict.ok()) verdict = Connect(store_.Snapshot(), call, loop, respond);
    if (!verdict.ok()) respond(ErrorResponse(verdict));
  };
  store_.Submit(std::move(asked),
                [&loop, go_on = std::move(go_on)](const std::vector<PendingWrite>& done) mutable {
                  loop.Post(std::bind_front(std::move(go_on), done[0].prepared.outcome.status()));
                });
  return absl::OkStatus();
}

absl::Status Proxy::Serve(ExchangeOptions delegated, const User& user, Loop& loop,
                          Respond& respond) {
  ASSIGN_OR_RETURN(delegated.ticket, TakeConnection(user));
  delegated.tls = tls_.for_extensions;
  delegated.own_port = own_port_;
  StartExchange(loop, std::move(delegated),
                [respond = std::move(respond)](absl::StatusOr<HttpResponse> answer) {
                  if (answer.ok()) AdaptHeaders(*answer);
                  respond(answer.ok() ? *std::move(answer) : ErrorResponse(answer.status()));
                });
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<void>> Proxy::TakeConnection(const User& user) {
  if (tls_.for_kubelets == nullptr)
    return ApiError(503, "ServiceUnavailable", "only a running server reaches kubelets and pods");
  std::shared_ptr<void> ticket = connections_.Take(user.name, connections_.total() / 2);
  if (ticket == nullptr)
    return ApiError(429, "TooManyRequests", "too many connections to kubelets and pods are open");
  return ticket;
}

absl::Status Proxy::Connect(const State& state, const PassageCall& call, Loop& loop,
                            Respond& respond) {
  ASSIGN_OR_RETURN(const Destination destination, Locate(state, call));
  ASSIGN_OR_RETURN(std::shared_ptr<void> ticket, TakeConnection(*call.http.user));
  const Passage& passage = *call.target.passage;
  StartExchange(
      loop,
      {.destination = destination,
       .request = OnwardRequest(call, destination),
       .is_head = call.http.method == "HEAD",
       .may_upgrade = passage.subresource != "log" && WantsUpgrade(call.http),
       .reads_errors = !passage.is_proxy(),
       .tls = tls_.for_kubelets,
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
