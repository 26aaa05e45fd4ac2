#pragma once

#include <absl/functional/function_ref.h>

#include "store/base/string_map.h"
#include "store/state/object.h"
#include "store/value/selector.h"

namespace muster {

// The selectors of namespaced objects, by their keys. It finds those that select an object without
// looking at the others.
class SelectorBook {
 public:
  void Set(std::string_view key, Selector selector);
  void Erase(std::string_view key);

  bool empty() const { return entries_.empty(); }
  // Returns nullptr if there is none.
  const Selector* Find(std::string_view key) const;

  // Visits, in no order, the key of each in the object's namespace that selects it.
  void ForEachSelecting(const Object& object,
                        absl::FunctionRef<void(std::string_view)> visit) const;

 private:
  struct Entry {
    Selector selector;
    std::string shelf;
  };

  StringMap<Entry> entries_;
  // By namespace and one label that the selector insists on, if there is any.
  StringMap<StringSet> shelves_;
};

bool Selects(const Selector& selector, const Object& object);

}  // namespace muster
