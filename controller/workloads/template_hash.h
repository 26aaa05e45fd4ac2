#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace muster {

// The few characters by which a version of a template is named. A name that is taken is avoided by
// counting a collision.
std::string TemplateHash(std::string_view encoded, int32_t collisions);

}  // namespace muster
