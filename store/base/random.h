#pragma once

#include <random>
#include <string>
#include <string_view>

namespace muster {

// Generated names use these, which cannot spell a word.
inline constexpr std::string_view kNameAlphabet = "bcdfghjklmnpqrstvwxz2456789";

// The source of generated names and ids. It is passed in, so that a seed repeats a run.
// Not for secrets, and not thread-safe.
class Random {
 public:
  Random();
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Below(uint64_t bound) { return engine_() % bound; }

  // A version 4 UUID.
  std::string Uid();

  // Five characters.
  std::string NameSuffix();

 private:
  std::mt19937_64 engine_;
};

}  // namespace muster
