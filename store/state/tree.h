#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <string_view>
#include <vector>

#include "store/state/object.h"

namespace muster {

// Objects ordered by key, in a copy-on-write B+ tree. A copy costs one pointer and shares every
// node; a change copies the shared nodes on its path. So copies may be used on different threads.
class Tree {
 public:
  // Returns false to stop the scan.
  using Visitor = absl::FunctionRef<bool(const ObjectPtr&)>;

  // Takes objects with distinct keys, in any order. It is much faster than a Put of each.
  static Tree Of(std::vector<ObjectPtr> objects);

  // Returns nullptr if there is no such object.
  const ObjectPtr& Find(std::string_view key) const;

  // These return the object that was at the key, or nullptr.
  ObjectPtr Put(ObjectPtr object);
  ObjectPtr Erase(std::string_view key);

  // Visits, in order, the objects whose keys start with `prefix` and come after `after`.
  void Scan(std::string_view prefix, std::string_view after, Visitor visit) const;

  size_t size() const { return size_; }

  struct Node;

 private:
  std::shared_ptr<Node> root_;
  size_t size_ = 0;
};

}  // namespace muster
