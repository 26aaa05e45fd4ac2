#pragma once

#include <memory>

#include "apiserver/net/http.h"
#include "apiserver/net/shares.h"
#include "store/access/user.h"

namespace muster {

// Bounds the requests that are being worked on, and each user's share of them. Thread-safe.
class InFlight {
 public:
  using Ticket = std::shared_ptr<void>;  // Dropping it frees the place. It may outlive this object.

  InFlight();

  // Returns nullptr if the user, or the server, has too many requests in flight.
  Ticket Admit(const User& user);

 private:
  Shares shares_;
};

// The answer to a request that was not admitted.
HttpResponse TooManyRequests();

}  // namespace muster
