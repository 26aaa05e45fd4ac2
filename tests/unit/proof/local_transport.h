#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "apiserver/server/api_server.h"
#include "proof/transport.h"

namespace muster::proof {

// Hands requests to the threads of a server in this process, in turn, as its listener would.
// Unlike ApiServer::Ask it keeps a watch open, and it can be cut.
class LocalTransport final : public Transport {
 public:
  // `server` must outlive this object.
  explicit LocalTransport(ApiServer& server) : lanes_(server.Lanes()) {}
  // No exchange may be under way.
  ~LocalTransport() override;

  bool Exchange(const ClientRequest& request, const Receive& receive) override;

  // Nothing more gets through, as when the server's process has ended.
  void Cut();

 private:
  class Connection;

  const std::vector<Listener::Lane> lanes_;
  std::atomic<size_t> turn_ = 0;
  std::mutex mutex_;
  std::set<std::shared_ptr<Connection>> connections_;
  bool is_cut_ = false;
};

}  // namespace muster::proof
