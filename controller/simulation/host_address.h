#pragma once

#include <string_view>

#include "store/codec/wire.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

inline constexpr std::string_view kInternalIp = "InternalIP";

// The first internal address of an encoded Node, or nothing.
inline std::string_view HostAddressOf(std::string_view node) {
  using corev1::NodeAddress;
  for (const WireField& field : WireFields(BytesAt(node, {corev1::Node::kStatusFieldNumber}))) {
    if (field.number == corev1::NodeStatus::kAddressesFieldNumber &&
        BytesAt(field.bytes, {NodeAddress::kTypeFieldNumber}) == kInternalIp)
      return BytesAt(field.bytes, {NodeAddress::kAddressFieldNumber});
  }
  return {};
}

}  // namespace muster
