#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

// An exact amount such as "1500m" or "2Gi", read and written as Kubernetes does.
class Quantity {
 public:
  enum class Format : uint8_t { kDecimal, kBinary, kExponent };

  Quantity() = default;

  // Rounds away from zero to nine decimal places, and caps binary amounts at 2^63 - 1.
  static std::optional<Quantity> Parse(std::string_view text);

  // For text that is known to be valid, as all stored quantities are. Other text reads as zero.
  static Quantity Of(std::string_view text) { return Parse(text).value_or(Quantity()); }

  static Quantity FromMillis(int64_t millis);
  static Quantity FromUnits(int64_t units, Format format);

  // Returns what Kubernetes stores for `text`. That is nearly always ToString(), but it keeps
  // some spellings that look canonical to it, such as "1E6" and "+5".
  static std::optional<std::string> Normalize(std::string_view text);

  std::string ToString() const;

  // Rounded away from zero, and saturated.
  int64_t Units() const { return Scaled(0); }
  int64_t Millis() const { return Scaled(3); }

  // Exact, or nothing if two such amounts could not be added.
  std::optional<__int128> Nanos() const;
  double Approximate() const;

  Quantity RoundedUpToMillis() const;

  Format format() const { return format_; }
  int sign() const { return digits_.empty() ? 0 : negative_ ? -1 : 1; }
  bool is_whole() const { return exponent_ >= 0; }

  // Compares amounts, whatever their formats.
  std::strong_ordering operator<=>(const Quantity& other) const;
  bool operator==(const Quantity& other) const { return (*this <=> other) == 0; }

 private:
  void Trim();
  void RoundUp(int decimal_places);
  int64_t Scaled(int decimal_places) const;

  // The amount is digits_ times 10^exponent_. The digits neither start nor end with a zero.
  std::string digits_;
  int64_t exponent_ = 0;
  bool negative_ = false;
  Format format_ = Format::kDecimal;
};

}  // namespace muster
