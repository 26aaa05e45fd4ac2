#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "controller/minion/registry.h"
#include "store/base/time.h"

namespace muster {

struct CloudOptions {
  std::string provider;  // Empty for none.
  bool uses_metadata_service = false;
  std::string aws_node_names = "tag";
  std::vector<std::string> openstack_gpu_aliases;
};

struct CloudSource {
  std::string name;
  std::unique_ptr<Registry> registry;
  Duration least_ttl{};
  std::stop_source cancel;  // Ends a listing that is under way, and fails all later ones.
};

std::vector<std::string> CloudProviders();

// Why a minion of a cloud cannot be removed by hand.
absl::Status CloudListsIt(std::string_view cloud, std::string_view minion);

// Tries a first listing, briefly, and fails unless it works or meets an outage. The registry's
// first answer is that listing, so it comes at once.
absl::StatusOr<CloudSource> OpenCloud(const CloudOptions& options);

}  // namespace muster
