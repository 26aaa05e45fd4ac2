#include "controller/minion/sync.h"

#include <absl/container/flat_hash_map.h>

#include <span>

#include "controller/minion/machine_fields.h"
#include "controller/nodes/health.h"
#include "controller/nodes/nodes.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/coordination_v1.pb.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Node;

constexpr int64_t kListingsBeforeRemoval = 3;
// A kubelet with nothing new to say writes its status every five minutes, and its Lease oftener.
constexpr Duration kReportsLast = std::chrono::minutes(6);
// The names that flags or a cloud gave, so that one can be taken away and a user's own be kept.
constexpr std::string_view kResourcesAnnotation = "muster/resources";

// When the node's kubelet last spoke, by its own clock; 0 if it never has.
int64_t LastHeartbeatSeconds(const Node& node) {
  const auto* ready = FindCondition(node.status().conditions(), "Ready");
  return ready != nullptr ? ready->last_heartbeat_time().seconds() : 0;
}

int64_t LastReportSeconds(const Node& node, const State& state) {
  const ObjectPtr& lease =
      state.Find(Key{kLeases, "kube-node-lease", node.metadata().name()}.ToString());
  return std::max(LastHeartbeatSeconds(node),
                  lease != nullptr
                      ? Parse<coordinationv1::Lease>(lease->bytes).spec().renew_time().seconds()
                      : 0);
}

bool SetAmounts(ResourceList* list, const Amounts& amounts, std::string_view previously_set) {
  const int size_before = list->size();
  for (const std::string_view name : Split(previously_set, ',')) {
    if (!amounts.contains(name)) EraseKey(list, name);
  }
  bool is_changed = list->size() != size_before;
  for (const auto& [name, amount] : amounts) {
    util::Quantity& stored = Slot(list, name);
    if (!stored.text().empty() && Quantity::Of(stored.text()) == amount.RoundedUpToMillis())
      continue;
    stored.set_text(amount.ToString());
    is_changed = true;
  }
  return is_changed;
}

bool IsUnlisted(const Node& node) {
  return FindBy(node.spec().taints(), &corev1::Taint::key, kUnlistedTaint) != nullptr;
}

bool IsRunning(const Minion& minion) {
  return minion.machine == nullptr || minion.machine->is_running;
}

// The minions of one name in one source.
struct Namesakes {
  // The one that `node` stands for, or nullptr. A provider ID cannot change, so a machine that
  // takes over a name must wait until the old Node is removed.
  const Minion* Of(const Object& node) const {
    if (minions.front().machine == nullptr) return &minions.front();
    const std::string_view id =
        BytesAt(node.bytes, {Node::kSpecFieldNumber, corev1::NodeSpec::kProviderIdFieldNumber});
    const auto found = std::ranges::find_if(
        minions, [&](const Minion& one) { return id.empty() || one.machine->provider_id == id; });
    return found != minions.end() ? &*found : nullptr;
  }

  const std::string* source = nullptr;
  std::span<const Minion> minions;
};

}  // namespace

bool IsUnlisted(const Object& node) { return IsUnlisted(Parse<Node>(node.bytes)); }

std::vector<Request> MinionSync::Plan(const std::vector<SourceListing>& sources, const State& state,
                                      WallTime now) {
  std::vector<Request> writes;
  absl::flat_hash_map<std::string_view, Namesakes> listed;
  for (const auto& [source, listing] : sources) {
    if (listing.minions == nullptr) continue;
    listed.reserve(listed.size() + listing.minions->size());
    for (auto next = listing.minions->begin(), end = listing.minions->end(); next != end;) {
      const auto first = next;
      while (next != end && *next == *first) ++next;
      if (!listed.try_emplace(first->name, Namesakes{&source, {first, next}}).second ||
          state.Find(Key{kNodes, "", first->name}.ToString()) != nullptr)
        continue;
      if (const auto running = std::find_if(first, next, IsRunning); running != next)
        writes.push_back(CreateRequest(NewNode(*running, source, now)));
    }
  }

  absl::flat_hash_map<std::string_view, Tally> tallies;
  std::vector<std::pair<const Object*, std::string_view>> unlisted;
  state.Scan(Concat(kNodes, "/"), {}, [&](const ObjectPtr& node) {
    const std::optional<std::string_view> source = node->metadata().Label(kSourceLabel);
    if (!source) return true;
    ++tallies[*source].nodes;
    const auto named = listed.find(node->name());
    const Minion* minion = named != listed.end() ? named->second.Of(*node) : nullptr;
    if (minion == nullptr) {
      ++tallies[*source].lost;
      unlisted.emplace_back(node.get(), *source);
    } else if (auto write = KeepListed(*node, *minion, *named->second.source, now)) {
      writes.push_back(*std::move(write));
    }
    return true;
  });

  StringMap<Absence> absences;
  for (const auto& [node, source] : unlisted) {
    const auto from = std::ranges::find(sources, source, &SourceListing::source);
    if (auto write = KeepUnlisted(*node, from != sources.end() ? &from->listing : nullptr,
                                  tallies[source], state, now, absences))
      writes.push_back(*std::move(write));
  }
  absences_ = std::move(absences);
  for (Request& write : writes) write.actor = RegistryActor();
  return writes;
}

const MinionSync::Room& MinionSync::RoomOf(const Minion& minion) {
  const MachineSize size = minion.machine != nullptr ? minion.machine->size : MachineSize();
  const auto [entry, is_new] = rooms_.try_emplace(size);
  Room& room = entry->second;
  if (!is_new) return room;
  const CapacityOptions options = options_.capacity.OverriddenBy(size);
  room = {options.Capacity(), options.Allocatable()};
  for (const auto& [name, amount] : options.other)
    room.other_resources += Concat(room.other_resources.empty() ? "" : ",", name);
  return room;
}

Node MinionSync::NewNode(const Minion& minion, const std::string& source, WallTime now) {
  const std::string& name = minion.name;
  Node node;
  node.mutable_metadata()->set_name(name);
  Slot(node.mutable_metadata()->mutable_labels(), kSourceLabel) = source;
  if (CheckLabelValue(name).empty())
    Slot(node.mutable_metadata()->mutable_labels(), "kubernetes.io/hostname") = name;
  corev1::NodeAddress& address = *node.mutable_status()->add_addresses();
  address.set_type("Hostname");
  address.set_address(name);
  if (minion.machine != nullptr) SetIdentity(node, *minion.machine);
  SetStatus(node, minion, now);
  return node;
}

// Returns whether that changed anything.
bool MinionSync::SetStatus(Node& node, const Minion& minion, WallTime now) {
  const auto& [capacity, allocatable, other_resources] = RoomOf(minion);
  corev1::NodeStatus& status = *node.mutable_status();
  Labels* annotations = node.mutable_metadata()->mutable_annotations();
  const std::string previous(LabelOf(*annotations, kResourcesAnnotation));
  other_resources.empty() ? EraseKey(annotations, kResourcesAnnotation)
                          : void(Slot(annotations, kResourcesAnnotation) = other_resources);
  const Condition ready =
      options_.source_means_ready
          ? Condition{"Ready", "True", "Listed", "its source lists it"}
          : Condition{"Ready", "Unknown", kNeverReportedReason, "its kubelet has not reported"};
  bool is_changed = previous != other_resources;
  if (minion.machine != nullptr) is_changed |= SetParticulars(node, *minion.machine);
  is_changed |= SetAmounts(status.mutable_capacity(), capacity, previous);
  is_changed |= SetAmounts(status.mutable_allocatable(), allocatable, previous);
  // What a probe has found stands.
  const auto* known = FindCondition(status.conditions(), "Ready");
  if (options_.source_means_ready || known == nullptr || known->reason() == "Listed")
    is_changed |= SetCondition(status.mutable_conditions(), ready, now);
  return is_changed;
}

std::optional<Request> MinionSync::KeepListed(const Object& object, const Minion& minion,
                                              const std::string& source, WallTime now) {
  auto node = Parse<Node>(object.Versioned());
  metav1::ObjectMeta& metadata = *node.mutable_metadata();
  if (IsUnlisted(node) || Lookup(metadata.annotations(), kHeldAnnotation) != nullptr ||
      LabelOf(metadata.labels(), kSourceLabel) != source) {
    EraseIf(node.mutable_spec()->mutable_taints(),
            [](const corev1::Taint& taint) { return taint.key() == kUnlistedTaint; });
    EraseKey(metadata.mutable_annotations(), kHeldAnnotation);
    Slot(metadata.mutable_labels(), kSourceLabel) = source;
    return UpdateRequest(node);
  }
  if (!IsRunning(minion)) return std::nullopt;  // Its cloud may say less of it for now.
  if (minion.machine != nullptr && SetIdentity(node, *minion.machine)) return UpdateRequest(node);
  // Once a kubelet has reported, the status is its own.
  if (NeedsHeartbeats(object) || !SetStatus(node, minion, now)) return std::nullopt;
  return UpdateRequest(node, "status");
}

// `listing` is nullptr if the node's source is no longer configured.
std::optional<Request> MinionSync::KeepUnlisted(const Object& object, const Listing* listing,
                                                Tally tally, const State& state, WallTime now,
                                                StringMap<Absence>& absences) const {
  if (listing != nullptr && listing->minions == nullptr)
    return std::nullopt;  // It has not answered yet.
  auto node = Parse<Node>(object.Versioned());
  std::string_view hold = LabelOf(node.metadata().annotations(), kHeldAnnotation);
  const bool was_held = !hold.empty();
  if (listing == nullptr) {
    hold = "its source is no longer configured";
  } else if (listing->minions->empty()) {
    hold = "its source lists nothing";
  } else if (tally.lost > 10 && tally.lost * 5 > tally.nodes) {
    hold = "its source lost too many at once";
  } else if (!was_held) {
    const int64_t last_report = LastReportSeconds(node, state);
    const auto known = absences_.find(object.name());
    const Absence absence = absences[object.name()] =
        known != absences_.end() ? known->second : Absence{listing->serial, last_report};
    if (listing->serial - absence.first_serial + 1 >= kListingsBeforeRemoval) {
      // A newer report counts whatever the clocks say.
      if (last_report == absence.last_report_seconds &&
          WallTime(std::chrono::seconds(last_report)) + kReportsLast < now)
        return DeleteRequest(object);
      hold = "its kubelet still reports";
    }
  }

  const bool is_newly_held = !was_held && !hold.empty();
  if (IsUnlisted(node) && !is_newly_held) return std::nullopt;
  if (is_newly_held) Slot(node.mutable_metadata()->mutable_annotations(), kHeldAnnotation) = hold;
  if (!IsUnlisted(node)) {
    corev1::Taint& taint = *node.mutable_spec()->add_taints();
    taint.set_key(std::string(kUnlistedTaint));
    taint.set_effect("NoSchedule");
  }
  return UpdateRequest(node);
}

}  // namespace muster
