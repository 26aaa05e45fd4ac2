// Rejections in Kubernetes' words, which clients match on.
#pragma once

#include <string>
#include <vector>

#include "controller/scheduler/decide/query.h"

namespace muster {

// What the first filter that rejects the node says, if any does.
std::vector<std::string> SpellRejection(const Query& query, const NodeState& node);

// "0/3 nodes are available: 3 Insufficient cpu."
std::string DescribeRejections(const Query& query);

// That, and then why no eviction helps.
std::string DescribeFailure(const Query& query);

}  // namespace muster
