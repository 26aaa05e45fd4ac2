#include "store/base/random.h"

#include <string_view>

namespace muster {

Random::Random() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device(), device(), device()};
  engine_.seed(seed);
}

std::string Random::Uid() {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string uid = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  uint64_t bits = 0;
  for (size_t i = 0; i < uid.size(); ++i, bits >>= 4) {
    if (i % 16 == 0) bits = engine_();
    if (uid[i] == 'x') uid[i] = kHex[bits % 16];
    if (uid[i] == 'y') uid[i] = kHex[8 + bits % 4];
  }
  return uid;
}

std::string Random::NameSuffix() {
  std::string suffix(5, ' ');
  for (char& letter : suffix) letter = kNameAlphabet[Below(kNameAlphabet.size())];
  return suffix;
}

}  // namespace muster
