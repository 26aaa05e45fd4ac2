#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "apiserver/net/listener.h"
#include "apiserver/pki/token_key.h"
#include "apiserver/proxy/proxy.h"
#include "apiserver/replica/relay.h"
#include "apiserver/server/cors.h"
#include "apiserver/server/extension.h"
#include "apiserver/server/gauge.h"
#include "store/engine/store.h"

namespace muster {

class Meter;
class Router;
class StoreReplica;
struct Services;

struct ApiOptions {
  Extensions extensions;
  std::shared_ptr<const TokenKey> token_key;  // Without it there are no tokens and no reviews.
  Cors cors;
  ProxyTls proxy_tls;  // They must outlive the server.
  uint16_t port = 0;   // At which the API is served, and so one that it does not dial.
  std::shared_ptr<const Meter> meter;  // Without it metrics.k8s.io has no readings.
  ReadGauges gauges;                   // May be empty.
  StoreReplica* replica = nullptr;  // If the store is one. Its Run must end before the server does.
  std::function<PeerAccess()> peer_access;
};

// The Kubernetes API over a store, on threads of its own.
class ApiServer {
 public:
  // `store` must outlive this object.
  ApiServer(Store& store, ApiOptions options, int threads);
  ApiServer(const ApiServer&) = delete;
  ApiServer& operator=(const ApiServer&) = delete;
  // Drops the connections. A write that was under way may or may not have happened.
  ~ApiServer();

  // Where a transport hands requests in, one for each thread.
  std::vector<Listener::Lane> Lanes();

  // `tls` must outlive this object.
  void Serve(const Listener& listener, const TlsContext& tls);

  // For a replica, whose clients must not wait on one that is no longer there for them.
  void EndWatches();
  void AbandonRelayed();

  // Answers a request from within the process, and waits until the answer has ended.
  // `receive` gets the status with each part of the body, on another thread. If a body from a
  // kubelet or a pod breaks off, takes over 30 s or exceeds 64 MiB, a last part has status 502.
  void Ask(HttpRequest request,
           const std::function<void(int status, std::string_view part)>& receive);

  // As Ask, but returns at once. `done` is called after the last part, unless the server is
  // destroyed first.
  void Begin(HttpRequest request, std::function<void(int status, std::string_view part)> receive,
             std::function<void()> done);

 private:
  std::unique_ptr<Services> services_;
  std::vector<std::unique_ptr<Router>> routers_;
  std::vector<std::unique_ptr<Loop>> loops_;  // Last, since their tasks hold watchers.
};

}  // namespace muster
