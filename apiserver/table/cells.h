// What the printers of all kinds share, and the printers that have a file of their own.
#pragma once

#include <string>
#include <string_view>

#include "store/schema/proto/core_v1.pb.h"
#include "store/value/json.h"
#include "store/value/timestamp.h"

namespace muster {

inline std::string_view OrNone(std::string_view text) { return text.empty() ? "<none>" : text; }

template <typename Time>
std::string Since(const Time& time, WallTime now) {
  return time.has_seconds() ? FormatAge(now - TimeOf(time)) : "<unknown>";
}

template <typename T>
std::string AgeOf(const T& object, WallTime now) {
  return Since(object.metadata().creation_timestamp(), now);
}

Json::Array PodCells(const corev1::Pod& pod, WallTime now);

}  // namespace muster
