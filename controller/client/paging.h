#pragma once

#include <functional>
#include <string>

#include "controller/client/client.h"

namespace muster {

// Visits the items of the list that `request` asks for, a page at a time, and returns the last
// page's `resourceVersion`.
absl::StatusOr<std::string> ListInPages(Client& client, const ClientRequest& request,
                                        const std::function<void(Json item)>& visit);

}  // namespace muster
