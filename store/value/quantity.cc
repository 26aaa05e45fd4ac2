#include "store/value/quantity.h"

#include <array>
#include <cstdlib>
#include <limits>

#include "store/base/text.h"

namespace muster {
namespace {

using Format = Quantity::Format;

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
constexpr int kFinestPlaces = 9;
// Each step is a factor of 1,000 from 10^-9, or of 1,024 from 1.
constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "",  "k",
                                                               "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"",   "Ki", "Mi", "Gi",
                                                             "Ti", "Pi", "Ei"};

// The parts of a quantity as it was written.
struct Spelling {
  bool negative = false;
  std::string_view whole;  // Without leading zeros.
  std::string_view fraction;
  Format format = Format::kDecimal;
  int64_t power = 0;  // Of ten, or of 1,024 in the binary format.
};

std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

std::optional<Spelling> Read(std::string_view text) {
  if (text.empty()) return std::nullopt;
  Spelling spelling;
  spelling.negative = ConsumePrefix(text, "-");
  if (!spelling.negative) ConsumePrefix(text, "+");
  while (text.starts_with('0')) text.remove_prefix(1);
  spelling.whole = TakeDigits(text);
  if (ConsumePrefix(text, ".")) spelling.fraction = TakeDigits(text);

  if (const auto* at = std::ranges::find(kDecimalSuffixes, text); at != kDecimalSuffixes.end()) {
    spelling.power = 3 * (at - kDecimalSuffixes.begin()) - kFinestPlaces;
    return spelling;
  }
  if (const auto* at = std::ranges::find(kBinarySuffixes, text); at != kBinarySuffixes.end()) {
    spelling.format = Format::kBinary;
    spelling.power = at - kBinarySuffixes.begin();
    return spelling;
  }
  if (!ConsumePrefix(text, "e") && !ConsumePrefix(text, "E")) return std::nullopt;
  if (!text.starts_with("+-")) ConsumePrefix(text, "+");
  const auto power = ParseInteger<int32_t>(text);
  if (!power) return std::nullopt;
  spelling.format = Format::kExponent;
  spelling.power = *power;
  return spelling;
}

// Kubernetes keeps the text of a short quantity that passes this test, canonical or not.
bool IsKeptAsWritten(const Spelling& spelling) {
  const auto whole_digits = static_cast<int64_t>(spelling.whole.size());
  const auto fraction_digits = static_cast<int64_t>(spelling.fraction.size());
  if (whole_digits == 0) return false;
  if (spelling.format == Format::kBinary) {
    return fraction_digits == 0 && whole_digits + 3 * spelling.power <= 14 &&
           ParseInteger<int64_t>(spelling.whole).value_or(0) % 8 != 0;
  }
  const int64_t scale = spelling.power - fraction_digits;
  return whole_digits + fraction_digits <= 18 && scale >= -kFinestPlaces && scale % 3 == 0 &&
         !Concat(spelling.whole, spelling.fraction).ends_with("000");
}

void MultiplyAdd(std::string& digits, int factor, int carry) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * factor;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

}  // namespace

std::optional<Quantity> Quantity::Parse(std::string_view text) {
  const std::optional<Spelling> spelling = Read(text);
  if (!spelling) return std::nullopt;
  Quantity amount;
  amount.negative_ = spelling->negative;
  amount.format_ = spelling->format;
  amount.digits_ = Concat(spelling->whole, spelling->fraction);
  amount.exponent_ = -static_cast<int64_t>(spelling->fraction.size());
  if (amount.format_ == Format::kBinary) {
    for (int64_t i = 0; i < spelling->power; ++i) MultiplyAdd(amount.digits_, 1024, 0);
  } else {
    amount.exponent_ += spelling->power;
  }
  amount.Trim();
  amount.RoundUp(kFinestPlaces);
  if (amount.format_ == Format::kBinary && std::abs(amount.Units()) == kLargest) {
    return FromUnits(amount.Units(), Format::kBinary);
  }
  return amount;
}

Quantity Quantity::FromMillis(int64_t millis) {
  Quantity amount = FromUnits(millis, Format::kDecimal);
  if (millis != 0) amount.exponent_ -= 3;
  return amount;
}

Quantity Quantity::FromUnits(int64_t units, Format format) {
  Quantity amount;
  amount.negative_ = units < 0;
  amount.digits_ = std::to_string(units).substr(amount.negative_ ? 1 : 0);
  amount.format_ = format;
  amount.Trim();
  return amount;
}

std::optional<std::string> Quantity::Normalize(std::string_view text) {
  if (const auto spelling = Read(text); spelling && IsKeptAsWritten(*spelling)) {
    return std::string(text);
  }
  const std::optional<Quantity> amount = Parse(text);
  return amount ? std::optional(amount->ToString()) : std::nullopt;
}

std::string Quantity::ToString() const {
  if (digits_.empty()) return "0";
  if (int64_t units = Units();
      format_ == Format::kBinary && is_whole() && std::abs(units) >= 1024) {
    size_t step = 0;
    for (; units % 1024 == 0; units /= 1024) ++step;
    return Concat(std::to_string(units), kBinarySuffixes.at(step));
  }
  const int64_t zeros = (exponent_ % 3 + 3) % 3;
  const int64_t power = exponent_ - zeros;
  const std::string number = Concat(negative_ ? "-" : "", digits_, std::string(zeros, '0'));
  const auto step = static_cast<size_t>((power + kFinestPlaces) / 3);
  // Past the last suffix Kubernetes drops the exponent, and so changes the amount. This keeps it.
  if (power != 0 && (format_ == Format::kExponent || step >= kDecimalSuffixes.size())) {
    return Concat(number, "e", std::to_string(power));
  }
  return Concat(number, kDecimalSuffixes.at(step));
}

std::optional<__int128> Quantity::Nanos() const {
  constexpr int64_t kMostDigits = 37;
  const int64_t count = std::ssize(digits_) + exponent_ + kFinestPlaces;
  if (count > kMostDigits) return std::nullopt;
  __int128 nanos = 0;
  for (int64_t i = 0; i < count; ++i)
    nanos = nanos * 10 + (i < std::ssize(digits_) ? digits_[i] - '0' : 0);
  return sign() * nanos;
}

double Quantity::Approximate() const {
  return sign() *
         std::strtod(Concat("0", digits_, "e", std::to_string(exponent_)).c_str(), nullptr);
}

Quantity Quantity::RoundedUpToMillis() const {
  Quantity rounded = *this;
  rounded.RoundUp(3);
  return rounded;
}

std::strong_ordering Quantity::operator<=>(const Quantity& other) const {
  if (sign() != other.sign()) return sign() <=> other.sign();
  std::strong_ordering order =
      std::ssize(digits_) + exponent_ <=> std::ssize(other.digits_) + other.exponent_;
  if (order == std::strong_ordering::equal) order = digits_ <=> other.digits_;
  return negative_ ? 0 <=> order : order;
}

void Quantity::Trim() {
  digits_.erase(0, digits_.find_first_not_of('0'));
  for (; digits_.ends_with('0'); ++exponent_) digits_.pop_back();
  if (digits_.empty()) exponent_ = 0;
}

void Quantity::RoundUp(int decimal_places) {
  const int64_t excess = -decimal_places - exponent_;
  if (excess <= 0) return;
  digits_.resize(std::max<int64_t>(std::ssize(digits_) - excess, 0));
  MultiplyAdd(digits_, 1, 1);  // The last digit was no zero, so something has been cut off.
  exponent_ = -decimal_places;
  Trim();
}

int64_t Quantity::Scaled(int decimal_places) const {
  if (digits_.empty()) return 0;
  const int64_t whole_digits = std::ssize(digits_) + exponent_ + decimal_places;
  if (whole_digits > std::numeric_limits<uint64_t>::digits10) return sign() * kLargest;
  uint64_t scaled = 0;
  for (int64_t i = 0; i < whole_digits; ++i) {
    scaled = scaled * 10 + (i < std::ssize(digits_) ? digits_[i] - '0' : 0);
  }
  if (whole_digits < std::ssize(digits_)) ++scaled;
  return sign() * static_cast<int64_t>(std::min<uint64_t>(scaled, kLargest));
}

}  // namespace muster
