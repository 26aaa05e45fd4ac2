#pragma once

#include "store/base/text.h"

namespace muster {

// No proxy can reach such a URL, whatever the environment says.
inline bool IsLoopbackUrl(std::string_view url) {
  const std::string_view host = Cut(url, '/').second;
  return host.starts_with("/127.") || host.starts_with("/[::1]") ||
         host.starts_with("/localhost:") || host.starts_with("/localhost/") || host == "/localhost";
}

}  // namespace muster
