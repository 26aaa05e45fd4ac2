// The rules for amounts of cpu, memory and the like, which pods ask for and nodes offer.
#pragma once

#include "store/rules/path.h"
#include "store/value/entries.h"
#include "store/value/quantity.h"

namespace muster {

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";

// Zero if the list lacks the resource.
Quantity AmountOf(const ResourceList& list, std::string_view name);

// One that comes in whole units from outside Kubernetes, such as "nvidia.com/gpu".
bool IsExtendedResource(std::string_view name);

void RoundUpToMillis(ResourceList& list);

// Adds to `list` each resource that only `defaults` has.
void FillMissing(ResourceList& list, const ResourceList& defaults);

void ValidateAmount(const util::QuantityEntry& entry, const Path& at);

}  // namespace muster
