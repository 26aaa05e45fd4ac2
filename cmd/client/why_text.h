// The reply of /muster/v1/why, in words.
#pragma once

#include <string>
#include <string_view>

#include "store/value/json.h"

namespace muster {

// Says in a sentence or two why the pod did not go to that node, or that it did.
std::string AnswerForNode(const Json& why, std::string_view name);

// Prints about a screenful, however many nodes there are. With `node`, it tells of that one alone.
void PrintWhy(const Json& why, std::string_view node);

}  // namespace muster
