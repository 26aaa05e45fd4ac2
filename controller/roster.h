#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/access/access.h"
#include "controller/certificates/certificates.h"
#include "controller/network/network.h"
#include "controller/nodes/options.h"
#include "store/engine/core.h"
#include "store/metering/meter.h"

namespace muster {

struct RosterOptions {
  // "none", or names. `*` and a list of only `-name`s start from all of them.
  std::vector<std::string> selection;
  bool simulates = false;
  std::string root_ca_pem;
  SignToken sign_token;
  SignCertificate sign_certificate;
  NodeOptions nodes;
  std::shared_ptr<const Meter> meter;
  ApiAddress api_address;
};

// The controllers that can be switched on and off.
std::vector<std::string_view> ControllerNames();

// Fails on a name that is not among them.
absl::Status CheckControllerSelection(const std::vector<std::string>& selection);

// Makes those that are selected, and those that always run.
Controllers MakeControllers(const RosterOptions& options);

}  // namespace muster
