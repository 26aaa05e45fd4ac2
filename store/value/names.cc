#include "store/value/names.h"

#include <absl/strings/ascii.h>

#include "store/base/text.h"
#include "store/value/ip.h"

namespace muster {
namespace {

constexpr size_t kLongestLabel = 63;
constexpr size_t kLongestSubdomain = 253;
constexpr std::string_view kLabelTooLong = "must be no more than 63 characters";
constexpr std::string_view kSubdomainTooLong = "must be no more than 253 characters";

bool IsLowerOrDigit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool IsKeyCharacter(char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; }

bool IsDnsWord(std::string_view text) {
  return !text.empty() && IsLowerOrDigit(text.front()) && IsLowerOrDigit(text.back()) &&
         std::ranges::all_of(text, [](char c) { return IsLowerOrDigit(c) || c == '-'; });
}

bool IsKeyWord(std::string_view text) {
  return !text.empty() && absl::ascii_isalnum(text.front()) && absl::ascii_isalnum(text.back()) &&
         std::ranges::all_of(text, IsKeyCharacter);
}

}  // namespace

std::string_view CheckDnsLabel(std::string_view text) {
  if (text.size() > kLongestLabel) return kLabelTooLong;
  if (IsDnsWord(text)) return {};
  return "must be a lowercase RFC 1123 label: letters, digits and '-', with a letter or digit at "
         "each end";
}

std::string_view CheckDnsSubdomain(std::string_view text) {
  if (text.size() > kLongestSubdomain) return kSubdomainTooLong;
  for (size_t dot = text.find('.'); IsDnsWord(text.substr(0, dot)); dot = text.find('.')) {
    if (dot == std::string_view::npos) return {};
    text.remove_prefix(dot + 1);
  }
  return "must be a lowercase RFC 1123 subdomain: letters, digits, '-' and '.', with a letter or "
         "digit at each end of each part";
}

std::string_view CheckServiceName(std::string_view text) {
  if (!text.empty() && absl::ascii_isdigit(text.front())) return "must start with a letter";
  return CheckDnsLabel(text);
}

std::string_view CheckQualifiedName(std::string_view text) {
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!CheckDnsSubdomain(text.substr(0, slash)).empty()) {
      return "the part before '/' must be a lowercase RFC 1123 subdomain";
    }
    text.remove_prefix(slash + 1);
  }
  return text.empty() ? "the name must not be empty" : CheckLabelValue(text);
}

std::string_view CheckLabelValue(std::string_view text) {
  if (text.size() > kLongestLabel) return kLabelTooLong;
  if (text.empty() || IsKeyWord(text)) return {};
  return "must consist of letters, digits, '-', '_' and '.', with a letter or digit at each end";
}

std::string_view CheckPathSegment(std::string_view text) {
  if (text == "." || text == "..") return "may not be '.' or '..'";
  return text.find_first_of("/%") == std::string_view::npos ? "" : "may not contain '/' or '%'";
}

std::string_view CheckPortName(std::string_view text) {
  if (text.size() > 15) return "must be no more than 15 characters";
  if (IsDnsWord(text) && !Has(text, "--") && std::ranges::any_of(text, absl::ascii_islower)) {
    return {};
  }
  return "must consist of lowercase letters, digits and single inner '-', with at least one letter";
}

std::string_view CheckDataKey(std::string_view text) {
  if (text.size() > kLongestSubdomain) return kSubdomainTooLong;
  if (text == "." || text.starts_with("..")) return "may not be '.' or start with '..'";
  if (!text.empty() && std::ranges::all_of(text, IsKeyCharacter)) return {};
  return "must consist of letters, digits, '-', '_' and '.'";
}

std::string_view CheckEnvName(std::string_view text) {
  if (!Has(text, "=") && std::ranges::all_of(text, absl::ascii_isprint)) return {};
  return "must consist of printable ASCII characters other than '='";
}

std::string_view CheckIp(std::string_view text) {
  return IpVersion(text) != 0 ? ""
                              : "must be a valid IP address, such as 10.9.8.7 or 2001:db8::ffff";
}

std::string_view CheckCidr(std::string_view text) {
  const auto [address, length] = Cut(text, '/');
  const int version = IpVersion(address);
  if (version != 0 && ParseInteger<uint8_t>(length).value_or(255) <= (version == 4 ? 32 : 128)) {
    return {};
  }
  return "must be a valid CIDR value, such as 10.9.8.0/24 or 2001:db8::/64";
}

}  // namespace muster
