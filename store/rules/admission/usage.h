// What objects use of the things that a ResourceQuota can limit.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/functional/function_ref.h>

#include "store/rules/rules.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/millis.h"

namespace muster {

// By the names that quotas use, such as "requests.cpu".
using Usage = absl::btree_map<std::string, Millis, std::less<>>;

// The storage name of the objects that use `name`. It is empty if none do.
std::string_view KindThatUses(std::string_view name);

// Whether objects of the kind use more than their place in a count.
bool IsMeasured(std::string_view kind);

// What an object uses within the scopes of `quota`. `kind` is its storage name.
Usage UsageOf(const corev1::ResourceQuotaSpec& quota, std::string_view kind, const Message& object);
Usage UsageOf(const corev1::ResourceQuotaSpec& quota, const Object& object);

// Adds `factor` times `part` to the names that `total` has.
void Accumulate(Usage& total, const Usage& part, int factor = 1);

// Sums each of `names` over the quota's namespace. `list` returns the objects under a prefix.
Usage CountUsage(const corev1::ResourceQuota& quota, Usage names,
                 absl::FunctionRef<std::vector<ObjectPtr>(std::string)> list);

// Spells an amount in the units of the quota's limit on it.
std::string SpellUsage(const corev1::ResourceQuotaSpec& quota, std::string_view name,
                       Millis amount);

}  // namespace muster
