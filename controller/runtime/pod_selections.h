#pragma once

#include <absl/container/btree_set.h>

#include "controller/runtime/selector_book.h"
#include "store/state/state.h"

namespace muster {

// Keeps track of the pods that objects select without owning them, as Services do.
class PodSelections {
 public:
  // Setting the same selector again costs nothing.
  void Set(std::string_view key, Selector selector);
  void Erase(std::string_view key);

  // Takes a change of a pod, and visits each key that selects it or did.
  void Observe(const Event& pod, absl::FunctionRef<void(std::string_view)> visit);

  // In the order of their names. One search of a namespace serves all its new selectors.
  std::vector<ObjectPtr> PodsOf(std::string_view key, const State& state);

  const SelectorBook& book() const { return book_; }

 private:
  void SearchNamespaceOf(std::string_view key, const State& state);

  SelectorBook book_;
  StringMap<absl::btree_set<std::string>> members_;
  absl::btree_set<std::string> unsearched_;  // The keys in the book that `members_` lacks.
};

}  // namespace muster
