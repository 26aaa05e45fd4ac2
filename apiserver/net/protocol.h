// The two versions of HTTP, as machines that take bytes and give bytes.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "apiserver/net/http.h"

namespace muster {

// The server's side of one connection. It lives on one loop.
class Protocol {
 public:
  struct Peer {
    const Handler& handler;
    std::shared_ptr<const User> user;
    std::function<void()> wake;  // Asks for Produce to be called soon, but not from within.
  };

  virtual ~Protocol() = default;

  virtual void Receive(std::string_view bytes) = 0;

  // Fills the empty string `out` with a slice of what there is to send.
  virtual void Produce(std::string& out) = 0;

  virtual bool wants_input() const = 0;

  // The connection should be closed once what has been produced is sent.
  virtual bool is_finished() const = 0;
};

std::shared_ptr<Protocol> MakeHttp1(Protocol::Peer peer);
std::shared_ptr<Protocol> MakeHttp2(Protocol::Peer peer);

}  // namespace muster
