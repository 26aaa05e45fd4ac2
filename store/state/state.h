#pragma once

#include <string_view>
#include <vector>

#include "store/state/event.h"
#include "store/state/tree.h"

namespace muster {

// Every object at one revision. It is a value: a copy is a snapshot, and costs next to nothing.
class State {
 public:
  // The state that holds `objects`, which have distinct keys and come in any order.
  static State Of(std::vector<ObjectPtr> objects, Revision revision);

  Revision revision() const { return revision_; }
  size_t size() const { return objects_.size(); }

  // Returns nullptr if there is no such object.
  const ObjectPtr& Find(std::string_view key) const { return objects_.Find(key); }

  // Visits, in order, the objects whose keys start with `prefix` and come after `after`.
  void Scan(std::string_view prefix, std::string_view after, Tree::Visitor visit) const {
    objects_.Scan(prefix, after, visit);
  }
  std::vector<ObjectPtr> List(std::string_view prefix) const;

  // The `Key::resource` of each kind that has objects, in order.
  std::vector<std::string> Kinds() const;

  // As Scan and List, among the objects that have a term of index.h.
  void ScanTerm(std::string_view term, std::string_view prefix, std::string_view after,
                Tree::Visitor visit) const;
  std::vector<ObjectPtr> ListTerm(std::string_view term, std::string_view prefix = {}) const;

  // The fold, an event at a time.
  // Returns the object that the event replaced, or nullptr.
  ObjectPtr Apply(const Event& event);

  // Puts `object` at `key`, or removes what is there if it is nullptr. The revision stays.
  ObjectPtr Set(std::string_view key, const ObjectPtr& object);
  void set_revision(Revision revision) { revision_ = revision; }

 private:
  Tree objects_;
  Tree index_;  // Empty objects, keyed by a term and then an object's key.
  Revision revision_ = 0;
};

}  // namespace muster
