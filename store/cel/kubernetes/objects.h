// Kubernetes' objects as CEL's values, with or without an OpenAPI schema.
#pragma once

#include "store/cel/type.h"
#include "store/cel/value.h"
#include "store/custom/structure.h"

namespace muster::cel {

// Returns nullptr if the schema says too little. It must outlive the result. A root, like an
// embedded resource, shows its `apiVersion`, `kind` and name.
TypePtr TypeOfSchema(const SchemaProps& schema, bool is_root = false);

// Nothing is copied, so both must outlive the result.
Value ValueOf(const Json& json, const SchemaProps* schema = nullptr);

}  // namespace muster::cel
