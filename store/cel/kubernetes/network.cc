// URLs, IP addresses and ranges.
#include <fmt/format.h>

#include <map>

#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"
#include "store/value/subnet.h"
#include "store/value/web_url.h"

namespace muster::cel {
namespace {

struct Url : WebUrl {
  static constexpr std::string_view kName = "URL";
};

std::optional<Url> ReadUrl(std::string_view text) {
  std::optional<WebUrl> url = WebUrl::Parse(text);
  return url ? std::optional(Url{*std::move(url)}) : std::nullopt;
}

Value QueryOf(Call call) {
  const std::string& query = Unbox<Url>(call[0]).query;
  if (!call.meter.Charge(std::ssize(query) * Meter::kStep)) return Value::OutOfBudget();
  std::map<std::string, std::vector<Value>> values;
  for (const std::string_view pair : Split(query, '&')) {
    const auto key = PercentDecoded(Cut(pair, '=').first, ' ');
    const auto value = PercentDecoded(Cut(pair, '=').second, ' ');
    if (key && value && !pair.empty() && !Has(pair, ";")) values[*key].emplace_back(*value);
  }
  Value::Entries entries;
  entries.reserve(values.size());
  for (auto& [key, list] : values) entries.emplace_back(key, Value::ListOf(std::move(list)));
  return Value::MapOf(std::move(entries));
}

std::string EscapedPath(const Url& url) {
  return PercentEncoded(url.path, "-_.~!$&'()*+,;=:@[]/%");
}

template <bool IsRange>
struct Address : Subnet {
  static constexpr std::string_view kName = IsRange ? "CIDR" : "IP";

  // An IPv4 address that is written as IPv6 is refused, since programs disagree on what it is.
  static std::optional<Address> Read(std::string_view text) {
    const std::optional<Subnet> read = IsRange ? Subnet::Parse(text) : Subnet::OfAddress(text);
    if (!read || Subnet::Parse("::ffff:0:0/96")->Contains(Subnet{read->bytes, read->version, 128}))
      return std::nullopt;
    if (IsRange && Cut(text, '/').second != std::to_string(read->prefix_bits)) return std::nullopt;
    return Address{*read};
  }

  bool operator==(const Address& other) const {
    return bytes == other.bytes && version == other.version && prefix_bits == other.prefix_bits;
  }
};
using Ip = Address<false>;
using Cidr = Address<true>;

bool IsIn(const Ip& ip, std::string_view ranges) {
  return std::ranges::any_of(
      Split(ranges, ' '), [&](std::string_view each) { return Subnet::Parse(each)->Contains(ip); });
}

template <typename Inner>
Value ContainsAddress(Call call) {
  const auto inner =
      call[1].is(Value::Kind::kString) ? Inner::Read(call[1].text()) : Unbox<Inner>(call[1]);
  return inner ? Value(Unbox<Cidr>(call[0]).Contains(*inner)) : BoxOrError(inner);
}

Value Masked(Call call) {
  Cidr range = Unbox<Cidr>(call[0]);
  for (size_t bit = range.prefix_bits; bit < range.bytes.size() * 8; ++bit)
    range.bytes.at(bit / 8) &= static_cast<uint8_t>(~(0x80U >> bit % 8));
  return Box(range);
}

}  // namespace

void AddUrls(Library& library) {
  library.Add("url(string) URL", [](Call call) { return BoxOrError(ReadUrl(call[0].text())); });
  library.Add("isURL(string) bool", [](Call call) { return ReadUrl(call[0].text()).has_value(); });
  const auto add = [&](std::string_view name, std::string (*part)(const Url&)) {
    library.Add(Concat("URL:", name, "() string"), [part](Call call) {
      std::string text = part(Unbox<Url>(call[0]));
      call.meter.Charge(std::ssize(text));
      return text;
    });
  };
  add("getScheme", [](const Url& url) { return url.scheme; });
  add("getHost", [](const Url& url) { return url.Authority(); });
  add("getHostname", [](const Url& url) { return url.host; });
  add("getPort", [](const Url& url) { return url.port; });
  add("getEscapedPath", EscapedPath);
  library.Add("URL:getQuery() map(string,list(string))", QueryOf);
}

void AddAddresses(Library& library) {
  library.Add("ip(string) IP", [](Call call) { return BoxOrError(Ip::Read(call[0].text())); });
  library.Add("isIP(string) bool", [](Call call) { return Ip::Read(call[0].text()).has_value(); });
  library.Add("ip.isCanonical(string) bool", [](Call call) {
    const std::optional<Ip> ip = Ip::Read(call[0].text());
    return ip ? Value(ip->Subnet::Address() == call[0].text()) : BoxOrError(ip);
  });
  library.Add("string(IP) string", [](Call call) { return Unbox<Ip>(call[0]).Subnet::Address(); });
  library.Add("IP:family() int", [](Call call) { return int64_t{Unbox<Ip>(call[0]).version}; });
  for (const auto& [name, ranges] :
       {std::pair("isUnspecified", "0.0.0.0/32 ::/128"),
        {"isLoopback", "127.0.0.0/8 ::1/128"},
        {"isLinkLocalUnicast", "169.254.0.0/16 fe80::/10"},
        {"isLinkLocalMulticast", "224.0.0.0/24 ff02::/16 ff12::/16 ff32::/16"}}) {
    library.Add(Concat("IP:", name, "() bool"),
                [in = ranges](Call call) { return IsIn(Unbox<Ip>(call[0]), in); });
  }
  library.Add("IP:isGlobalUnicast() bool", [](Call call) {
    return !IsIn(Unbox<Ip>(call[0]),
                 "0.0.0.0/32 127.0.0.0/8 169.254.0.0/16 224.0.0.0/4 255.255.255.255/32 ::/127 "
                 "fe80::/10 ff00::/8");
  });

  library.Add("cidr(string) CIDR",
              [](Call call) { return BoxOrError(Cidr::Read(call[0].text())); });
  library.Add("isCIDR(string) bool",
              [](Call call) { return Cidr::Read(call[0].text()).has_value(); });
  library.Add("string(CIDR) string", [](Call call) {
    const auto& range = Unbox<Cidr>(call[0]);
    return fmt::format("{}/{}", range.Subnet::Address(), range.prefix_bits);
  });
  library.Add("CIDR:ip() IP", [](Call call) {
    return BoxOrError(Ip::Read(Unbox<Cidr>(call[0]).Subnet::Address()));
  });
  library.Add("CIDR:prefixLength() int",
              [](Call call) { return int64_t{Unbox<Cidr>(call[0]).prefix_bits}; });
  library.Add("CIDR:masked() CIDR", Masked);
  library.Add("CIDR:containsIP(IP) bool; CIDR:containsIP(string) bool", ContainsAddress<Ip>);
  library.Add("CIDR:containsCIDR(CIDR) bool; CIDR:containsCIDR(string) bool",
              ContainsAddress<Cidr>);
}

}  // namespace muster::cel
