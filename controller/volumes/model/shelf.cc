#include "controller/volumes/model/shelf.h"

#include "store/base/text.h"

namespace muster {
namespace {

// The requirement that is likely to admit the fewest nodes, or nullptr if none lists its values.
const Requirement* Narrowest(const Selector& term) {
  const Requirement* narrowest = nullptr;
  for (const Requirement& each : term.requirements()) {
    if (each.op != Requirement::Operator::kIn) continue;
    if (narrowest == nullptr || each.key == "kubernetes.io/hostname") narrowest = &each;
  }
  return narrowest;
}

// A node in reach meets at least one of these. Empty if there are no such requirements.
std::vector<const Requirement*> NodeLabelsOf(const StorageReach& reach) {
  if (!reach.terms) return {};
  std::vector<const Requirement*> needed(reach.terms->size());
  std::ranges::transform(*reach.terms, needed.begin(), Narrowest);
  if (Contains(needed, nullptr)) needed.clear();
  return needed;
}

void TakeOut(StringMap<VolumeShelf::Row>& rows, std::string_view name, const VolumeFacts& volume) {
  VolumeShelf::Row& row = rows[name];
  row.erase(&volume);
  if (row.empty()) rows.erase(name);
}

}  // namespace

void VolumeShelf::Add(const VolumeFacts& volume) {
  all_.insert(&volume);
  for (const std::string& label : volume.labels) by_label_[label].insert(&volume);
  const std::vector<const Requirement*> needed = NodeLabelsOf(volume.reach);
  if (needed.empty()) without_node_label_.insert(&volume);
  for (const Requirement* each : needed) {
    for (const std::string& value : each->values) by_node_label_[each->key][value].insert(&volume);
  }
}

void VolumeShelf::Remove(const VolumeFacts& volume) {
  all_.erase(&volume);
  for (const std::string& label : volume.labels) TakeOut(by_label_, label, volume);
  without_node_label_.erase(&volume);
  for (const Requirement* each : NodeLabelsOf(volume.reach)) {
    StringMap<Row>& rows = by_node_label_[each->key];
    for (const std::string& value : each->values) TakeOut(rows, value, volume);
    if (rows.empty()) by_node_label_.erase(each->key);
  }
}

const VolumeShelf::Row& VolumeShelf::CandidatesFor(const Selector& selector) const {
  static const Row none;
  const Row* fewest = &all_;
  for (const Requirement& each : selector.requirements()) {
    const std::optional<std::string_view> value = selector.PinnedValue(each.key);
    if (!value) continue;
    const auto row = by_label_.find(Concat(each.key, "=", *value));
    if (row == by_label_.end()) return none;
    if (row->second.size() < fewest->size()) fewest = &row->second;
  }
  return *fewest;
}

const VolumeFacts* VolumeShelf::SmallestOn(const Object& node, int64_t bytes,
                                           std::span<const VolumeFacts* const> taken) const {
  const VolumeFacts* smallest = nullptr;
  const auto search = [&](const Row& row) {
    const auto found = std::find_if(row.lower_bound(bytes), row.end(), [&](const auto* volume) {
      return !Contains(taken, volume) && volume->reach.Includes(node);
    });
    if (found != row.end() && (smallest == nullptr || SmallerFirst()(*found, smallest)))
      smallest = *found;
  };
  search(without_node_label_);
  for (const auto& [key, rows] : by_node_label_) {
    const std::optional<std::string_view> value = node.metadata().Label(key);
    if (const auto row = value ? rows.find(*value) : rows.end(); row != rows.end())
      search(row->second);
  }
  return smallest;
}

std::string PinnedLabel(const Selector& selector) {
  for (const Requirement& each : selector.requirements()) {
    if (const auto value = selector.PinnedValue(each.key)) return Concat(each.key, "=", *value);
  }
  return {};
}

}  // namespace muster
