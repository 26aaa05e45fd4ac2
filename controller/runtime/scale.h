// The `scale` subresource of any kind that has one.
#pragma once

#include <optional>

#include "store/schema/proto/autoscaling_v1.pb.h"
#include "store/write/request.h"

namespace muster {

struct Scalable {
  // Fails with NotFound, or with Unimplemented if the kind has no scale.
  static absl::StatusOr<Scalable> Find(const State& state, std::string_view namespace_name,
                                       std::string_view api_version, std::string_view kind,
                                       std::string_view name);

  Request Resize(int32_t replicas) const;

  ResourcePtr resource;
  ObjectPtr object;
  autoscalingv1::Scale scale;
};

}  // namespace muster
