#pragma once

#include <re2/re2.h>

#include <memory>
#include <string_view>

namespace muster {

// Compiles a user's regular expression as Go reads it. The result says whether that went well.
std::shared_ptr<const RE2> CompileGoPattern(std::string_view text);

}  // namespace muster
