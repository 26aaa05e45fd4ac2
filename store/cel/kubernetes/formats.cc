// `format.dns1123Label().validate(name)`.
#include <array>

#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"
#include "store/value/names.h"
#include "store/value/string_formats.h"

namespace muster::cel {
namespace {

struct Format {
  static constexpr std::string_view kName = "Format";

  bool operator==(const Format&) const = default;

  std::string_view name;
  NameCheck check = nullptr;  // Without it, it is one of OpenAPI's.
};

constexpr auto kFormats = std::to_array<Format>({
    {"dns1123Label", CheckDnsLabel},
    {"dns1123LabelPrefix", CheckDnsLabel},
    {"dns1123Subdomain", CheckDnsSubdomain},
    {"dns1123SubdomainPrefix", CheckDnsSubdomain},
    {"dns1035Label", CheckServiceName},
    {"dns1035LabelPrefix", CheckServiceName},
    {"qualifiedName", CheckQualifiedName},
    {"labelValue", CheckLabelValue},
    {"uri"},
    {"uuid"},
    {"byte"},
    {"date"},
    {"datetime"},
});

Value Validate(Call call) {
  const auto& format = Unbox<Format>(call[0]);
  std::string text(call[1].text());
  if (format.name.ends_with("Prefix") && text.size() > 1 && text.back() == '-') text.back() = 'a';
  const std::string problem = format.check != nullptr ? std::string(format.check(text))
                              : HasFormat(format.name, text)
                                  ? ""
                                  : Concat("must be of the format ", format.name);
  return Value::Optional(problem.empty() ? std::nullopt : std::optional(Value::ListOf({problem})));
}

}  // namespace

void AddFormats(Library& library) {
  for (const Format& format : kFormats)
    library.Add(Concat("format.", format.name, "() Format"),
                [format](Call) { return Box(format); });
  library.Add("format.named(string) optional_type(Format)", [](Call call) {
    const auto* found = std::ranges::find(kFormats, call[0].text(), &Format::name);
    return Value::Optional(found != kFormats.end() ? std::optional(Box(*found)) : std::nullopt);
  });
  library.Add("Format:validate(string) optional_type(list(string))", Validate);
}

}  // namespace muster::cel
