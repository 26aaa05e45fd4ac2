#pragma once

#include <string>
#include <vector>

#include "controller/minion/cache.h"
#include "controller/minion/capacity.h"
#include "store/base/string_map.h"
#include "store/state/state.h"
#include "store/write/request.h"

namespace muster {

namespace corev1 {
class Node;
}

// Keeps new pods off a minion that its source no longer lists.
inline constexpr std::string_view kUnlistedTaint = "muster/unlisted";
// Says why an unlisted minion is not removed. It stays until it is listed or removed by hand.
inline constexpr std::string_view kHeldAnnotation = "muster/held";

inline Actor RegistryActor() { return {"minion-registry", true}; }

bool IsUnlisted(const Object& node);

struct SourceListing {
  std::string source;
  Listing listing;
};

struct SyncOptions {
  CapacityOptions capacity;
  bool source_means_ready = false;  // Otherwise a minion is Ready only when its kubelet says so.
};

// Compares what the sources list with the Nodes, and says what to write. It does no I/O.
class MinionSync {
 public:
  explicit MinionSync(SyncOptions options) : options_(std::move(options)) {}

  // Returns at most one write for each Node, so call it again until it returns none.
  // Of sources that list the same name, the first has it.
  std::vector<Request> Plan(const std::vector<SourceListing>& sources, const State& state,
                            WallTime now);

 private:
  // Since when a minion has been missing from its source.
  struct Absence {
    int64_t first_serial = 0;
    int64_t last_report_seconds = 0;  // Of its kubelet, at that time.
  };

  struct Tally {
    size_t nodes = 0;
    size_t lost = 0;
  };

  // What the Node of a minion of some size has.
  struct Room {
    Amounts capacity;
    Amounts allocatable;
    std::string other_resources;  // Their names, joined.
  };

  const Room& RoomOf(const Minion& minion);
  corev1::Node NewNode(const Minion& minion, const std::string& source, WallTime now);
  bool SetStatus(corev1::Node& node, const Minion& minion, WallTime now);
  std::optional<Request> KeepListed(const Object& object, const Minion& minion,
                                    const std::string& source, WallTime now);
  std::optional<Request> KeepUnlisted(const Object& object, const Listing* listing, Tally tally,
                                      const State& state, WallTime now,
                                      StringMap<Absence>& absences) const;

  SyncOptions options_;
  std::map<MachineSize, Room> rooms_;
  StringMap<Absence> absences_;
};

}  // namespace muster
