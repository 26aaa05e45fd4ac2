#pragma once

#include <functional>

#include "apiserver/net/http.h"
#include "apiserver/rest/url.h"
#include "store/net/http_pool.h"

namespace muster {

class StoreReplica;

// The name for which every replica's certificate is good.
inline constexpr std::string_view kPeerName = "kubernetes.default.svc";

inline constexpr std::string_view kPeerUser = "system:muster:replica";

// How one replica calls another, in PEM. The certificate is a master's.
struct PeerAccess {
  std::string authority;
  std::string certificate;
  std::string key;
};

// Whether only the leader can answer: a write, or a question about what only it measures.
bool NeedsLeader(const HttpRequest& request, const Url& url);

// Takes requests to the leader, as their callers'. Thread-safe.
class Relay {
 public:
  // What a replica answers if it is relayed to but does not lead.
  static constexpr int kMisdirected = 421;

  // `replica` must outlive this object.
  Relay(StoreReplica& replica, std::function<PeerAccess()> access)
      : replica_(replica), access_(std::move(access)) {}

  // Calls `done` once, on any thread: with nothing if no leader has seen the request.
  void Send(const HttpRequest& request, std::function<void(std::optional<HttpResponse>)> done);

  // Has the leader answer a GET of its own, and calls `done` once what that wrote is here too.
  void Prompt(std::string target, std::function<void()> done);

  // For when the leader changes, since the old one may never answer.
  void Abandon() { pool_.Abandon(); }

 private:
  StoreReplica& replica_;
  const std::function<PeerAccess()> access_;
  HttpPool pool_;
};

}  // namespace muster
