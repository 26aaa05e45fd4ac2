// Quantities and semantic versions.
#include <fmt/format.h>
#include <re2/re2.h>

#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"
#include "store/value/quantity.h"

namespace muster::cel {
namespace {

struct Amount : Quantity {
  static constexpr std::string_view kName = "Quantity";

  bool has_fraction = false;  // Kubernetes goes by the spelling, so "1000m" is no integer.
};

// Each is kept short, so that nothing that is done with it need be metered.
constexpr size_t kLongestText = 256;

std::optional<Amount> ReadAmount(std::string_view text) {
  const std::optional<Quantity> read =
      text.size() <= kLongestText ? Quantity::Parse(text) : std::nullopt;
  if (!read) return std::nullopt;
  const std::string_view rest = Cut(text, '.').second;
  const size_t places = std::min(rest.find_first_not_of("0123456789"), rest.size());
  const std::string_view unit =
      text.substr(std::min(text.find_first_not_of("+-.0123456789"), text.size()));
  const bool is_binary = read->format() == Quantity::Format::kBinary;
  const bool has_fraction =
      is_binary
          ? places > 0
          : !Quantity::Of(Concat(places > 0 ? "." : "",
                                 std::string(std::max<size_t>(places, 1) - 1, '0'), "1", unit))
                 .is_whole();
  return Amount{*read, has_fraction};
}

bool IsInteger(const Amount& amount) {
  return !amount.has_fraction &&
         amount == Quantity::FromUnits(amount.Units(), Quantity::Format::kDecimal);
}

Value AddAmounts(Call call, int sign) {
  const Quantity other = call[1].is(Value::Kind::kInt)
                             ? Quantity::FromUnits(call[1].integer(), Quantity::Format::kDecimal)
                             : static_cast<const Quantity&>(Unbox<Amount>(call[1]));
  const std::optional<__int128> left = Unbox<Amount>(call[0]).Nanos();
  const std::optional<__int128> right = other.Nanos();
  if (!left || !right) return Value::Error("the quantity is too large to calculate with");
  return Box(Amount{Quantity::Of(fmt::format("{}n", *left + sign * *right)),
                    Unbox<Amount>(call[0]).has_fraction ||
                        (!call[1].is(Value::Kind::kInt) && Unbox<Amount>(call[1]).has_fraction)});
}

struct Version {
  static constexpr std::string_view kName = "Semver";

  // A release comes after its pre-releases, whose numbers come before their words.
  std::strong_ordering operator<=>(const Version& other) const {
    return std::tuple(numbers, stages.empty(), std::cref(stages).get()) <=>
           std::tuple(other.numbers, other.stages.empty(), std::cref(other.stages).get());
  }
  bool operator==(const Version&) const = default;

  std::array<int64_t, 3> numbers{};
  std::vector<std::variant<uint64_t, std::string>> stages;
};

// `is_lenient` allows a "v", leading zeros and missing numbers.
std::optional<Version> ReadVersion(std::string_view text, bool is_lenient) {
  static const RE2 kForm(R"(([0-9.]+)(?:-([-\w.]+))?(\+[-a-zA-Z0-9]+(?:\.[-a-zA-Z0-9]+)*)?)");
  if (is_lenient) ConsumePrefix(text, "v");
  std::string numbers;
  std::string stages;
  std::string build;
  if (text.size() > kLongestText || Has(text, "_") ||
      !RE2::FullMatch(std::string(text), kForm, &numbers, &stages, &build))
    return std::nullopt;
  const auto has_leading_zero = [](std::string_view digits) {
    return digits.size() > 1 && digits[0] == '0';
  };
  const std::vector<std::string_view> parts = Split(numbers, '.');
  Version version;
  if (parts.size() != version.numbers.size() &&
      (parts.size() > version.numbers.size() || !is_lenient || numbers != text))
    return std::nullopt;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<int64_t> number = ParseInteger<int64_t>(parts[i]);
    if (!number || (!is_lenient && has_leading_zero(parts[i]))) return std::nullopt;
    version.numbers.at(i) = *number;
  }
  for (const std::string_view stage : Split(stages, '.')) {
    const std::optional<uint64_t> number = ParseInteger<uint64_t>(stage);
    if (stage.empty() || (number && has_leading_zero(stage))) return std::nullopt;
    number ? version.stages.emplace_back(*number) : version.stages.emplace_back(std::string(stage));
  }
  return version;
}

}  // namespace

void AddQuantities(Library& library) {
  library.Add("quantity(string) Quantity",
              [](Call call) { return BoxOrError(ReadAmount(call[0].text())); });
  library.Add("isQuantity(string) bool",
              [](Call call) { return ReadAmount(call[0].text()).has_value(); });
  library.Add("sign(Quantity) int",
              [](Call call) { return int64_t{Unbox<Amount>(call[0]).sign()}; });
  library.Add("Quantity:isInteger() bool",
              [](Call call) { return IsInteger(Unbox<Amount>(call[0])); });
  library.Add("Quantity:asInteger() int", [](Call call) {
    const auto& amount = Unbox<Amount>(call[0]);
    return IsInteger(amount) ? Value(amount.Units())
                             : Value::Error("cannot convert value to integer");
  });
  library.Add("Quantity:asApproximateFloat() double",
              [](Call call) { return Unbox<Amount>(call[0]).Approximate(); });
  library.Add("Quantity:add(Quantity) Quantity; Quantity:add(int) Quantity",
              [](Call call) { return AddAmounts(call, 1); });
  library.Add("Quantity:sub(Quantity) Quantity; Quantity:sub(int) Quantity",
              [](Call call) { return AddAmounts(call, -1); });
  AddComparisons<Amount>(library);
}

void AddVersions(Library& library) {
  const auto read = [](Call call) {
    return ReadVersion(call[0].text(), call.size() > 1 && call[1].boolean());
  };
  library.Add("semver(string) Semver; semver(string,bool) Semver",
              [read](Call call) { return BoxOrError(read(call)); });
  library.Add("isSemver(string) bool; isSemver(string,bool) bool",
              [read](Call call) { return read(call).has_value(); });
  size_t place = 0;
  for (const char* part : {"major", "minor", "patch"}) {
    library.Add(Concat("Semver:", part, "() int"),
                [at = place++](Call call) { return Unbox<Version>(call[0]).numbers.at(at); });
  }
  AddComparisons<Version>(library);
}

}  // namespace muster::cel
