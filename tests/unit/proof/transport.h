#pragma once

#include <functional>
#include <string_view>

#include "controller/client/client.h"

namespace muster::proof {

// How clients reach a server, as an administrator. Thread-safe.
class Transport {
 public:
  // Gets each part of the body on the caller's thread, and returns false to hang up.
  using Receive = std::function<bool(int status, std::string_view part)>;

  virtual ~Transport() = default;

  // Returns false if the exchange was cut off.
  virtual bool Exchange(const ClientRequest& request, const Receive& receive) = 0;
};

}  // namespace muster::proof
