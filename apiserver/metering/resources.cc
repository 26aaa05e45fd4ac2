#include "apiserver/metering/resources.h"

#include <array>

#include "store/schema/proto/metrics_v1beta1.pb.h"
#include "store/value/api_version.h"

namespace muster {
namespace {

constexpr std::string_view kVersion = "metrics.k8s.io/v1beta1";

template <typename T>
Resource Describe(std::string_view plural, bool is_namespaced) {
  Resource resource{.api_version = kVersion,
                    .group = GroupOf(kVersion),
                    .version = VersionOf(kVersion),
                    .plural = plural,
                    .storage_name = StorageName(kVersion, plural),
                    .is_namespaced = is_namespaced,
                    .type = &TypeOf<T>(),
                    .rules = &Shared<KindRules<T>>()};
  resource.Complete();
  return resource;
}

}  // namespace

std::span<const Resource> MeteredResources() {
  static const std::array kResources = {Describe<metricsv1beta1::NodeMetrics>("nodes", false),
                                        Describe<metricsv1beta1::PodMetrics>("pods", true)};
  return kResources;
}

ResourcePtr FindMetered(std::string_view api_version, std::string_view plural) {
  for (const Resource& resource : MeteredResources()) {
    if (resource.api_version == api_version && resource.plural == plural) return resource.Share();
  }
  return nullptr;
}

bool IsMetered(const Resource& resource) {
  return resource.api_version == kVersion && resource.custom == nullptr;
}

}  // namespace muster
