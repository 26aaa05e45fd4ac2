// The members that a later Kubernetes has and the schema lacks. Only foreign objects hold any.
#pragma once

#include <cstdint>
#include <string_view>

#include "store/codec/from_json.h"

namespace muster {

// In any struct: its unknown members, as a JSON object. No message comes near this number, so the
// field stands last, and every protobuf parser passes over it.
inline constexpr uint32_t kNewerFields = 2047;

// As FromTree, but it keeps unknown members, and JSON then shows them again.
absl::StatusOr<Decoded> FromNewerTree(const Type& type, const Json& tree);

// Quick, and true of a few objects that have none too: it looks for the field's tag.
inline bool MayHaveNewerFields(std::string_view bytes) {
  static_assert((kNewerFields << 3 | 2) == (0x7F << 7 | (0xFA & 0x7F)));
  return bytes.find("\xFA\x7F") != std::string_view::npos;
}

}  // namespace muster
