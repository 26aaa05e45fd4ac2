#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "store/base/status.h"

namespace muster {

// How to reach a server, and as whom. Certificates and keys are PEM.
struct Endpoint {
  std::string url;
  std::string authority;  // Empty for the system's.
  bool skips_verification = false;
  std::string certificate;
  std::string key;
  std::string token;
  std::string namespace_name;  // The context's; perhaps empty.
};

// Reads the current context. Of several files, as in $KUBECONFIG, the first to say a thing wins.
absl::StatusOr<Endpoint> LoadKubeconfig(const std::vector<std::filesystem::path>& paths);

}  // namespace muster
