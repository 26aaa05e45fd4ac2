#pragma once

#include "store/base/text.h"
#include "store/value/ip.h"
#include "store/value/web_url.h"

namespace muster {

// No proxy can reach such a URL, whatever the environment says.
inline bool IsLoopbackUrl(std::string_view url) {
  const std::optional<WebUrl> parsed = WebUrl::Parse(url);
  if (!parsed) return false;
  const std::string host = Lower(parsed->host);
  return IsOneOf(host, {"localhost", "::1"}) || (host.starts_with("127.") && IpVersion(host) == 4);
}

}  // namespace muster
