#include "store/value/string_formats.h"

#include <re2/re2.h>

#include <array>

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
  if (format == "duration") return text == "0" || ParseDurationInWords(text).has_value();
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
                                                  : nullptr;
  return pattern == nullptr || RE2::FullMatch(text, *pattern);
}

std::optional<absl::Duration> ParseDurationInWords(const std::string& text) {
  static const RE2 kPart(R"((\d+)\s*([A-Za-zµ]+))");
  // A word may go on after the last spelling.
  static const std::array<std::pair<std::string_view, absl::Duration>, 8> kUnits = {
      {{"ns nano", absl::Nanoseconds(1)},
       {"us µs micro", absl::Microseconds(1)},
       {"ms milli", absl::Milliseconds(1)},
       {"s sec", absl::Seconds(1)},
       {"m min", absl::Minutes(1)},
       {"h hr hour", absl::Hours(1)},
       {"d day", absl::Hours(24)},
       {"w wk week", absl::Hours(7 * 24)}}};
  std::optional<absl::Duration> sum;
  re2::StringPiece rest(text);
  std::string word;
  for (int64_t count = 0; RE2::FindAndConsume(&rest, kPart, &count, &word);) {
    for (const auto& [names, unit] : kUnits) {
      const std::vector<std::string_view> spellings = Split(names, ' ');
      if (Contains(spellings, Lower(word)) || Lower(word).starts_with(spellings.back()))
        sum = sum.value_or(absl::Duration()) + count * unit;
    }
  }
  return sum;
}

}  // namespace muster
