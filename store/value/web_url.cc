#include "store/value/web_url.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "store/base/text.h"

namespace muster {

std::optional<WebUrl> WebUrl::Parse(std::string_view text) {
  static const RE2 kWhole(R"((?:([a-zA-Z][-a-zA-Z0-9+.]*):)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?)");
  static const RE2 kAuthority(
      R"(//(?:([^/ ]*)@)?(?:\[([^]/ ]*)\]|([^][/:@ \\^`{|}]*))(?::(\d*))?(/.*)?)");
  WebUrl url;
  std::string rest;
  std::string bracketed;
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }) ||
      !RE2::FullMatch(std::string(text), kWhole, &url.scheme, &rest, &url.query, &url.fragment))
    return std::nullopt;
  url.scheme = Lower(url.scheme);
  if (url.scheme.empty() || !rest.starts_with("//")) {
    if (url.scheme.empty() && !rest.starts_with('/')) return std::nullopt;
    if (rest.starts_with('/')) url.path = rest;
  } else if (!RE2::FullMatch(rest, kAuthority, &url.user, &bracketed, &url.host, &url.port,
                             &url.path)) {
    return std::nullopt;
  }
  url.host += bracketed;
  return PercentDecoded(url.path) ? std::optional(std::move(url)) : std::nullopt;
}

std::string WebUrl::Authority() const {
  return Concat(Has(host, ":") ? Concat("[", host, "]") : host, port.empty() ? "" : ":", port);
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char byte : text) {
    const bool is_plain = absl::ascii_isalnum(byte) || Has(kept, {&byte, 1});
    encoded += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  return encoded;
}

std::optional<std::string> PercentDecoded(std::string_view text, char plus) {
  std::string plain;
  plain.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::optional<uint8_t> byte = ParseInteger<uint8_t>(text.substr(i + 1, 2), 16);
    if (!byte || i + 2 >= text.size()) return std::nullopt;
    plain += static_cast<char>(*byte);
    i += 2;
  }
  return plain;
}

}  // namespace muster
