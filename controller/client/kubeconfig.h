#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "store/base/status.h"

namespace muster {

class LoginCache;

// How to reach a server, and as whom. Certificates and keys are PEM.
struct Endpoint {
  std::string url;        // Perhaps with a path, and never with a slash at the end.
  std::string authority;  // Empty for the system's.
  bool skips_verification = false;
  std::string server_name;  // What its certificate names, if not the host of `url`.
  std::string proxy_url;    // Empty for the environment's.
  std::string certificate;
  std::string key;
  std::string token;
  // From a token file or a plugin. What it gives takes the place of the three above.
  std::shared_ptr<LoginCache> logins;
  std::vector<std::string> impersonation;  // Lines of header.
  std::string namespace_name;              // The context's; perhaps empty.
  // Another replica. It is dialled without a proxy, and given up as soon as it stalls.
  bool is_peer = false;
};

// Reads `context`, or the current one if that is empty. Of several files, as in $KUBECONFIG, the
// first to say a thing wins. It runs no plugin yet.
absl::StatusOr<Endpoint> LoadKubeconfig(const std::vector<std::filesystem::path>& paths,
                                        std::string context = {});

// `given`, or else those of $KUBECONFIG, or else ~/.kube/config.
std::vector<std::filesystem::path> KubeconfigPaths(const std::string& given);

}  // namespace muster
