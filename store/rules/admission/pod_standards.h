// The controls that make up the baseline and restricted Pod Security Standards.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"

namespace muster {

struct PodStandard {
  enum class Level : uint8_t { kPrivileged, kBaseline, kRestricted };
  static constexpr int kLatest = std::numeric_limits<int>::max();

  Level level = Level::kPrivileged;
  int minor = kLatest;  // As Kubernetes 1.`minor` defined it.
};

// A line for each control that the pod fails, naming the parts of it that do.
std::vector<std::string> ViolationsOf(PodStandard standard, const Labels& annotations,
                                      const corev1::PodSpec& spec);

}  // namespace muster
