// Writes an object's stored bytes as JSON, as the schema says and as Kubernetes would.
#pragma once

#include <string_view>

#include "store/base/appender.h"
#include "store/schema/schema.h"
#include "store/value/json.h"

namespace muster {

// What JSON says of the outermost object only. An empty one says nothing.
struct TypeMeta {
  std::string_view api_version;
  std::string_view kind;
};

// `type` must be a struct, and `bytes` Muster's own encoding of one.
void AddJson(Appender& out, const Type& type, std::string_view bytes, TypeMeta meta = {});
Json ToTree(const Type& type, std::string_view bytes, TypeMeta meta = {});

}  // namespace muster
