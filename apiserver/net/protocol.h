// The two versions of HTTP, as machines that take bytes and give bytes.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "apiserver/net/http.h"
#include "store/base/time.h"

namespace muster {

// Time is counted in sweeps, so that a request needs neither a timer nor a look at the clock, and
// a pause of the server's own is not held against its clients.
inline constexpr Duration kSweepPeriod = std::chrono::seconds(5);
inline constexpr Duration kMaxIdleTime = std::chrono::minutes(5);
inline constexpr Duration kMaxStallTime = std::chrono::seconds(30);

// Whether a request of which `bytes` have arrived in `age` is too slow to wait for.
inline bool IsTrickling(Duration age, size_t bytes) {
  constexpr size_t kMinBytesPerSecond = size_t{32} << 10;
  return age > kMaxStallTime + std::chrono::seconds(bytes / kMinBytesPerSecond);
}

// The server's side of one connection. It lives on one loop.
class Protocol {
 public:
  struct Peer {
    const Handler& handler;
    std::shared_ptr<const User> user;
    bool has_bad_certificate;
    std::function<void()> wake;  // Asks for Produce to be called soon, but not from within.
  };

  virtual ~Protocol() = default;

  virtual void Receive(std::string_view bytes) = 0;

  // Fills the empty string `out` with a slice of what there is to send.
  virtual void Produce(std::string& out) = 0;

  // Is called every kSweepPeriod, and gives up on what has waited too long for the client.
  virtual void Sweep() = 0;

  // The size of the requests that have not been handed over yet.
  virtual size_t buffered_bytes() const = 0;

  virtual bool wants_input() const = 0;

  // The connection should be closed once what has been produced is sent.
  virtual bool is_finished() const = 0;
};

std::shared_ptr<Protocol> MakeHttp1(Protocol::Peer peer);
std::shared_ptr<Protocol> MakeHttp2(Protocol::Peer peer);

}  // namespace muster
