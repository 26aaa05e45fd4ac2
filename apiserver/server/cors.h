#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apiserver/net/http.h"
#include "store/base/status.h"

namespace re2 {
class RE2;
}

namespace muster {

// The web pages that may call the API. Thread-safe.
class Cors {
 public:
  // As in Kubernetes, a pattern may match any part of an origin, so it should be anchored.
  static absl::StatusOr<Cors> Allowing(const std::vector<std::string>& patterns);

  // What the response must carry; nothing unless the request comes from such a page.
  Headers HeadersFor(const HttpRequest& request) const;

 private:
  std::vector<std::shared_ptr<const re2::RE2>> origins_;
};

}  // namespace muster
