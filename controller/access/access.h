// The controllers that keep credentials and roles complete.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "store/engine/controller.h"

namespace muster {

// Returns a token for the account that is good for as long as the Secret exists.
using SignToken = std::function<std::string(const Object& account, const Object& secret)>;

// Fills each Secret of type kubernetes.io/service-account-token, and deletes it with its account.
std::unique_ptr<Controller> MakeTokenController(std::string_view name, std::string certificate_pem,
                                                SignToken sign);

// Gives each ClusterRole with an aggregation rule the rules of the roles that it selects.
std::unique_ptr<Controller> MakeRoleAggregator(std::string_view name);

}  // namespace muster
