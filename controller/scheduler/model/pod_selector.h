// Pods by namespace and label, and the means to find matches without trying every pair.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <string>
#include <vector>

#include "store/base/string_map.h"
#include "store/state/object.h"
#include "store/value/selector.h"

namespace muster {

// The hash of a fact about a pod, such as a label.
using Mark = uint64_t;

// Marks of which every pod that a selector matches has exactly one.
using Anchor = absl::InlinedVector<Mark, 2>;

using Namespaces = StringMap<ObjectPtr>;

// All of a pod that a selector can see.
class Identity {
 public:
  // `pod` holds only its namespace, its labels and whether it is terminating.
  explicit Identity(std::string_view pod);

  // Equal for equal identities.
  const std::string& key() const { return pod_; }
  MetadataView metadata() const { return MetadataView(pod_); }
  const std::string& namespace_name() const { return namespace_name_; }
  bool is_terminating() const { return is_terminating_; }
  bool has_labels() const;
  const std::vector<Mark>& marks() const { return marks_; }

 private:
  std::string pod_;
  std::string namespace_name_;
  bool is_terminating_;
  std::vector<Mark> marks_;
};

class PodSelector {
 public:
  struct Parts {
    std::optional<Selector> labels;  // Without them, no pod matches.
    std::vector<std::string> namespaces;
    std::optional<Selector> more_namespaces;  // By their labels.
    bool skips_terminating = false;
  };

  explicit PodSelector(Parts parts);

  bool Matches(const Identity& pod, const Namespaces& namespaces) const;

  const Parts& parts() const { return parts_; }
  // Equal for equal selectors.
  const std::string& key() const { return key_; }

  // Returns the anchor whose marks have the least in `index`, which maps a mark to a container.
  template <typename Index>
  Anchor RarestAnchor(const Index& index) const {
    const auto crowd = [&](const Anchor& anchor) {
      size_t size = 0;
      for (const Mark mark : anchor) {
        if (const auto at = index.find(mark); at != index.end()) size += at->second.size();
      }
      return size;
    };
    return std::ranges::min(Anchors(), {}, crowd);
  }

 private:
  std::vector<Anchor> Anchors() const;

  Parts parts_;
  std::string key_;
};

// Finds the items whose selectors may match a pod. An item must keep its address while it is here.
template <typename Item>
class SelectorIndex {
 public:
  void Add(Item& item, const PodSelector& selector) {
    for (const Mark mark : anchors_[&item] = selector.RarestAnchor(items_))
      items_[mark].insert(&item);
  }

  void Remove(Item& item) {
    const auto removed = anchors_.extract(&item);
    for (const Mark mark : removed.mapped()) {
      const auto at = items_.find(mark);
      at->second.erase(&item);
      if (at->second.empty()) items_.erase(at);
    }
  }

  // Visits each at most once, in no particular order.
  template <typename Visit>
  void ForEachCandidate(const Identity& pod, Visit visit) const {
    if (items_.empty()) return;
    for (const Mark mark : pod.marks()) {
      const auto at = items_.find(mark);
      if (at == items_.end()) continue;
      for (Item* item : at->second) visit(*item);
    }
  }

 private:
  absl::flat_hash_map<Mark, absl::flat_hash_set<Item*>> items_;
  absl::flat_hash_map<Item*, Anchor> anchors_;
};

}  // namespace muster
