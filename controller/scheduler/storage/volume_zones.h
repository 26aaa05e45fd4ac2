#pragma once

#include <vector>

#include "controller/scheduler/storage/storage.h"

namespace muster {

// VolumeZone: a volume that is labelled with zones or regions serves only nodes in them.
class VolumeZones {
 public:
  VolumeZones(const Storage& storage, const PodVolumes& pod);

  bool Allows(const Object& node) const;

 private:
  struct Need {
    std::string_view label;
    std::string_view successor;  // Is read if the node lacks `label`.
    std::vector<std::string_view> values;
  };

  std::vector<Need> needs_;
};

}  // namespace muster
