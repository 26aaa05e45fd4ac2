// Conditions on a node's labels and name, as pods, volumes and profiles state them.
#pragma once

#include <optional>
#include <vector>

#include "store/base/string_map.h"
#include "store/state/object.h"
#include "store/value/selector.h"

namespace muster {

namespace corev1 {
class NodeAffinity;
class NodeSelector;
class NodeSelectorTerm;
}  // namespace corev1

class NodeTerm {
 public:
  explicit NodeTerm(const corev1::NodeSelectorTerm& term);

  // An empty term matches no node.
  bool Matches(const Object& node) const;

  std::string ToString() const;

 private:
  Selector labels_;
  Selector name_;  // On the one field that a term can match.
};

// Terms of which one must match.
class NodeTerms {
 public:
  explicit NodeTerms(const corev1::NodeSelector& selector);

  bool Matches(const Object& node) const;

  // The nodes that can match, if every term names its node.
  const std::optional<StringSet>& named_nodes() const { return named_nodes_; }

  std::string ToString() const;

 private:
  std::vector<NodeTerm> terms_;
  std::optional<StringSet> named_nodes_;
};

struct NodeAffinity {
  struct Preference {
    NodeTerm term;
    int32_t weight = 0;
  };

  static NodeAffinity Read(const corev1::NodeAffinity& affinity);

  bool Allows(const Object& node) const { return !required || required->Matches(node); }
  // The sum of the weights of the preferences that the node meets.
  int32_t Liking(const Object& node) const;

  std::optional<NodeTerms> required;
  std::vector<Preference> preferred;
};

}  // namespace muster
