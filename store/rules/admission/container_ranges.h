#pragma once

#include <vector>

#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

using ContainerRanges = std::vector<corev1::LimitRangeItem>;

// What the namespace's LimitRanges say of a single container.
inline ContainerRanges ContainerRangesIn(std::string_view namespace_name, Context& context) {
  ContainerRanges items;
  for (const ObjectPtr& stored :
       context.List(ResourceOf<corev1::LimitRange>().Prefix(namespace_name))) {
    const auto range = Parse<corev1::LimitRange>(stored->bytes);
    for (const corev1::LimitRangeItem& item : range.spec().limits()) {
      if (item.type() == "Container") items.push_back(item);
    }
  }
  return items;
}

}  // namespace muster
