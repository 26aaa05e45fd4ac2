// What the scheduler and the binder need to know of a claim, a volume and a class.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "controller/volumes/model/disk.h"
#include "controller/volumes/model/reach.h"

namespace muster {

inline constexpr std::string_view kClaims = "persistentvolumeclaims";
inline constexpr std::string_view kVolumes = "persistentvolumes";
inline constexpr std::string_view kStorageClasses = "storageclasses.storage.k8s.io";

enum class StoragePhase : uint8_t { kPending, kAvailable, kBound, kReleased, kFailed, kLost };

std::string_view NameOf(StoragePhase phase);

// What a claim asks for, or a volume offers.
struct StorageTerms {
  static constexpr uint8_t kOncePod = 1;

  // The same for a claim and a volume whose classes and volume modes agree.
  std::string Family() const;
  bool HasModes(uint8_t modes) const { return (access_modes & modes) == modes; }

  std::string class_name;
  std::string attributes_class;
  bool is_block = false;
  uint8_t access_modes = 0;  // A bit for each.
  int64_t bytes = 0;
};

struct ClaimFacts {
  static ClaimFacts Read(const ObjectPtr& object);

  bool is_fully_bound() const { return is_bind_completed && !volume_name.empty(); }

  ObjectPtr object;
  StorageTerms terms;
  Selector selector;
  StoragePhase phase = StoragePhase::kPending;
  uint8_t granted_modes = 0;  // The access modes in its status.
  int64_t created_seconds = 0;
  std::string volume_name;
  std::optional<std::string> selected_node;
  std::string controller_uid;
  bool names_class = false;  // If only the empty one.
  bool is_bind_completed = false;
  bool is_terminating = false;
};

struct VolumeFacts {
  static VolumeFacts Read(const ObjectPtr& object);

  std::string_view name() const { return object->name(); }
  bool is_free() const {
    return claim_key.empty() && phase == StoragePhase::kAvailable && !is_terminating;
  }
  // A reference without a uid stands for any claim of that name.
  bool IsPromisedTo(const ClaimFacts& claim) const {
    return claim_key == claim.object->key && (claim_uid.empty() || IsBoundTo(claim));
  }
  bool IsBoundTo(const ClaimFacts& claim) const {
    return claim_key == claim.object->key && claim_uid == claim.object->metadata().uid();
  }

  ObjectPtr object;
  StorageTerms terms;
  std::vector<std::string> labels;  // Each as "key=value".
  StorageReach reach;
  std::optional<CsiDisk> disk;
  bool is_csi = false;  // And not a disk of a migrated plugin.
  StoragePhase phase = StoragePhase::kPending;
  std::string claim_key;  // Empty without a claimRef.
  std::string claim_uid;
  bool is_terminating = false;
};

struct StorageClassFacts {
  static StorageClassFacts Read(const ObjectPtr& object);

  ObjectPtr object;
  std::string provisioner;
  bool waits_for_consumer = false;
  StorageReach reach;
};

}  // namespace muster
