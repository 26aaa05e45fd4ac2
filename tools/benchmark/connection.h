#pragma once

#include <nghttp2/nghttp2.h>
#include <openssl/types.h>

#include <chrono>
#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "controller/client/kubeconfig.h"

namespace muster::benchmark {

using Clock = std::chrono::steady_clock;

// A server that says nothing for this long has failed.
inline constexpr Clock::duration kPatience = std::chrono::minutes(2);

// One request. It must stay where it is until `on_end` has been called.
struct Exchange {
  std::string_view method;
  std::string_view path;
  std::string_view accept = "application/json";
  std::string_view content_type;
  std::string_view body;  // What is left to send.
  int status = 0;
  std::function<void(Exchange&, std::string_view)> on_data;
  std::function<void(Exchange&)> on_end;
};

// A client's HTTP/2 connection over TLS to a port on loopback. Any failure throws.
class Connection {
 public:
  explicit Connection(const Endpoint& endpoint);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void Start(Exchange& exchange);

  // Neither blocks. Send returns whether something is left that the socket did not take.
  bool Send();
  void Receive();

  int socket() const { return socket_; }

 private:
  void StartTls(const Endpoint& endpoint);
  void StartSession();

  std::string authority_;
  std::string authorization_;
  int socket_ = -1;
  SSL* ssl_ = nullptr;
  nghttp2_session* session_ = nullptr;
  std::string unsent_;
};

// Sends what the first `count` connections have, waits at most `wait` for any of them, and
// receives. Returns false if none was ready.
bool Pump(std::deque<Connection>& connections, size_t count, Clock::duration wait);

}  // namespace muster::benchmark
