#include "controller/workloads/template_hash.h"

#include "store/base/random.h"
#include "store/base/text.h"

namespace muster {

// It is FNV-1, spelt as Kubernetes spells it, so a StatefulSet's revisions have the same names.
std::string TemplateHash(std::string_view encoded, int32_t collisions) {
  constexpr uint32_t kOffset = 2166136261;
  constexpr uint32_t kPrime = 16777619;
  uint32_t hash = kOffset;
  for (const char byte : Concat(encoded, std::to_string(collisions)))
    hash = (hash * kPrime) ^ static_cast<uint8_t>(byte);
  std::string text = std::to_string(hash);
  for (char& digit : text) digit = kNameAlphabet[digit % kNameAlphabet.size()];
  return text;
}

}  // namespace muster
