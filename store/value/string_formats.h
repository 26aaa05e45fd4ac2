#pragma once

#include <string>
#include <string_view>

namespace muster {

// Whether `text` is of an OpenAPI format. As in Kubernetes, one that is not known is not checked.
bool HasFormat(std::string_view format, const std::string& text);

}  // namespace muster
