#pragma once

#include <absl/container/inlined_vector.h>

#include <vector>

#include "controller/scheduler/storage/provisioning.h"
#include "controller/volumes/model/matching.h"

namespace muster {

struct Request;

// VolumeBinding: a node must reach the pod's volumes, and those that are yet to be chosen or made.
class ClaimBinding {
 public:
  // Each of the pod's claims must be fully bound, or be waiting for its first consumer.
  ClaimBinding(const Storage& storage, const PodVolumes& pod);

  bool is_bound() const { return waiting_.empty(); }
  Reasons Check(const Object& node) const;
  std::vector<Request> Reserve(const Object& node) const;

 private:
  struct Waiting {
    const ClaimFacts* claim = nullptr;
    VolumeSearch search;
    Provisioning provisioning;
  };

  // For each waiting claim a volume, or nullptr if one has to be made.
  using Choice = absl::InlinedVector<const VolumeFacts*, 4>;

  Choice Choose(const Object& node) const;
  Reasons CheckWaiting(const Object& node) const;

  std::vector<const VolumeFacts*> bound_;  // With nullptr for one that is missing.
  std::vector<Waiting> waiting_;           // The smallest claim chooses first.
};

}  // namespace muster
