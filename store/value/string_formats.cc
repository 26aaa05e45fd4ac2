#include "store/value/string_formats.h"

#include <re2/re2.h>

#include "store/base/text.h"
#include "store/base/time.h"
#include "store/value/ip.h"
#include "store/value/names.h"

namespace muster {

bool HasFormat(std::string_view format, const std::string& text) {
  static const RE2 kUuid("(?i)[0-9a-f]{8}-?([0-9a-f]{4}-?){3}[0-9a-f]{12}");
  static const RE2 kMac("(?i)[0-9a-f]{2}([:-][0-9a-f]{2}){5,19}");
  static const RE2 kEmail(R"([^@]+@[^@\s]+)");
  static const RE2 kUri(R"(([a-zA-Z][a-zA-Z0-9+.-]*:|/)[^\x00-\x1f]*)");
  static const RE2 kDuration(R"(0|[-+]?(\s*\d*\.?\d+\s*[a-zA-Zµ]+)+)");
  if (format == "date-time" || format == "datetime") return ParseTime(text).has_value();
  if (format == "date") return ParseTime(text + "T00:00:00Z").has_value();
  if (format == "ipv4" || format == "ipv6") return IpVersion(text) == format.back() - '0';
  if (format == "cidr") return CheckCidr(text).empty();
  if (format == "byte") return FromBase64(text).has_value();
  if (format == "hostname") return CheckDnsSubdomain(Lower(text)).empty();
  if (format == "k8s-short-name") return CheckDnsLabel(text).empty();
  if (format == "k8s-long-name") return CheckDnsSubdomain(text).empty();
  const RE2* pattern = format.starts_with("uuid") ? &kUuid
                       : format == "mac"          ? &kMac
                       : format == "email"        ? &kEmail
                       : format == "uri"          ? &kUri
                       : format == "duration"     ? &kDuration
                                                  : nullptr;
  return pattern == nullptr || RE2::FullMatch(text, *pattern);
}

}  // namespace muster
