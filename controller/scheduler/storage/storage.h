#pragma once

#include <map>
#include <string>
#include <string_view>

#include "controller/scheduler/storage/pod_volumes.h"
#include "controller/volumes/model/inventory.h"

namespace muster {

// Claims, volumes, classes, CSINodes, drivers, capacities and attachments, folded from events.
class Storage {
 public:
  // What a driver can still provision, and where.
  struct Capacity {
    std::string class_name;
    int64_t largest_bytes = 0;
    Selector nodes;
  };

  struct Attachment {
    std::string driver;
    std::string volume_name;
  };

  struct Limits {
    bool operator==(const Limits&) const = default;

    std::map<std::string, int32_t, std::less<>> volumes_by_driver;
    bool counts_portworx_plugin = false;
  };

  // `resource` is a storage name, as in a Key.
  static bool Reads(std::string_view resource);

  // Returns whether a decision could change. Does not use `event.before`.
  bool Observe(const Event& event);

  // A bound pod comes (+1) or goes (-1).
  void CountUse(const PodVolumes& pod, int sign);

  const VolumeInventory& inventory() const { return inventory_; }
  int64_t UsesOf(std::string_view claim_key) const;
  bool PublishesCapacity(std::string_view driver) const { return publishers_.contains(driver); }
  const StringMap<Capacity>& capacities() const { return capacities_; }

  // These return nullptr if the node has none.
  const Limits* LimitsOf(std::string_view node) const;
  const StringMap<Attachment>* AttachmentsOf(std::string_view node) const;

 private:
  bool ObserveClaim(const Event& event);
  bool ObserveVolume(const Event& event);
  bool ObserveCsiNode(const Event& event);
  bool ObserveDriver(const Event& event);
  void ObserveCapacity(const Event& event);
  bool ObserveAttachment(const Event& event);

  VolumeInventory inventory_;
  StringMap<int64_t> uses_by_claim_;
  StringMap<Limits> limits_by_node_;
  StringSet publishers_;
  StringMap<Capacity> capacities_;  // By key.
  StringMap<StringMap<Attachment>> attachments_by_node_;
};

}  // namespace muster
