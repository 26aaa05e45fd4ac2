#pragma once

#include "store/rules/catalog.h"

namespace muster {

// Refuses a valid object that its namespace's ResourceQuotas have no room for, and otherwise adds
// it to their usage in the same transaction. `old` is nullptr for a new object.
absl::Status ChargeQuotas(const Resource& resource, std::string_view namespace_name,
                          const Message& object, const Message* old, Context& context);

}  // namespace muster
