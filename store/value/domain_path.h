#pragma once

#include <string_view>

#include "store/base/text.h"
#include "store/value/names.h"

namespace muster {

// A NameCheck for the names of controllers and signers, such as "example.com/edge".
inline std::string_view CheckDomainPath(std::string_view text) {
  const auto [domain, path] = Cut(text, '/');
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (CheckDnsSubdomain(domain).empty() && !path.empty() && std::ranges::all_of(path, is_visible))
    return {};
  return "must be a domain-prefixed path, such as \"acme.io/foo\"";
}

}  // namespace muster
