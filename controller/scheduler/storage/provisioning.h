#pragma once

#include <map>
#include <vector>

#include "controller/scheduler/model/reason.h"
#include "controller/scheduler/storage/storage.h"

namespace muster {

// Where a volume can be made for one claim.
class Provisioning {
 public:
  // The claim's class must exist.
  Provisioning(const Storage& storage, const ClaimFacts& claim);

  Reasons Check(const Object& node) const;

 private:
  bool HasRoomOn(const Object& node) const;

  const StorageClassFacts& class_;
  bool needs_room_;
  // The nodes of each capacity that is large enough. A driver may publish one for each node, so
  // they are filed by the key and value of a label that they require.
  std::map<std::string_view, absl::flat_hash_map<std::string_view, std::vector<const Selector*>>>
      room_by_label_;
  std::vector<const Selector*> other_room_;
};

}  // namespace muster
