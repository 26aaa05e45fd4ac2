#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apiserver/net/loop.h"
#include "apiserver/net/tls.h"
#include "store/base/files.h"

namespace muster {

// A socket that listens. Clients can connect at once, and are served from when Serve is called.
class Listener {
 public:
  // Where connections go, in turn.
  struct Lane {
    Loop& loop;
    Handler handler;
  };

  // `address` is HOST:PORT, with brackets around an IPv6 host. Port 0 picks a free one.
  static absl::StatusOr<Listener> Open(std::string_view address);

  // The IP address as text.
  const std::string& host() const { return host_; }
  int port() const { return port_; }

  // Accepts connections until the first lane's loop stops. `tls` must outlive the loops.
  void Serve(const TlsContext& tls, std::vector<Lane> lanes) const;

 private:
  Listener(Descriptor socket, std::string host, int port)
      : socket_(std::move(socket)), host_(std::move(host)), port_(port) {}

  Descriptor socket_;
  std::string host_;
  int port_;
};

}  // namespace muster
