#pragma once

#include <memory>

#include "store/access/user.h"

namespace muster {

// As whom extensions see one of Muster's controllers write. It is who would in Kubernetes, since
// policies exempt those users by name.
std::shared_ptr<const User> UserOfController(std::string_view controller);

}  // namespace muster
