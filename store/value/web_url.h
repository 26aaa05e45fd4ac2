#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

// An absolute URL or path, in parts that are spelt as they were given.
struct WebUrl {
  // It accepts what Kubernetes does, which is more than a browser would send.
  static std::optional<WebUrl> Parse(std::string_view text);

  bool operator==(const WebUrl&) const = default;

  std::string Authority() const;  // The host and any port.

  std::string scheme;
  std::string user;
  std::string host;  // Without brackets.
  std::string port;
  std::string path;
  std::string query;
  std::string fragment;
};

// Escapes all but letters, digits and the bytes of `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept);

// `plus` is what a plus sign stands for. Returns nothing if an escape is broken.
std::optional<std::string> PercentDecoded(std::string_view text, char plus = '+');

}  // namespace muster
