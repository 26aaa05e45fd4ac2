#include "store/state/state.h"

#include "store/state/index.h"

namespace muster {

std::vector<ObjectPtr> State::List(std::string_view prefix) const {
  std::vector<ObjectPtr> objects;
  Scan(prefix, {}, [&](const ObjectPtr& object) {
    objects.push_back(object);
    return true;
  });
  return objects;
}

void State::ScanTerm(std::string_view term, std::string_view prefix, std::string_view after,
                     Tree::Visitor visit) const {
  index_.Scan(Concat(term, prefix), Concat(term, after), [&](const ObjectPtr& entry) {
    const ObjectPtr& object = Find(std::string_view(entry->key).substr(term.size()));
    return object == nullptr || visit(object);  // A uid may hold a zero byte, and so extend a term.
  });
}

std::vector<ObjectPtr> State::ListTerm(std::string_view term, std::string_view prefix) const {
  std::vector<ObjectPtr> objects;
  ScanTerm(term, prefix, {}, [&](const ObjectPtr& object) {
    objects.push_back(object);
    return true;
  });
  return objects;
}

ObjectPtr State::Apply(const Event& event) {
  revision_ = event.revision();
  return Set(event.object->key, event.type == EventType::kDeleted ? nullptr : event.object);
}

ObjectPtr State::Set(std::string_view key, const ObjectPtr& object) {
  ObjectPtr before = object != nullptr ? objects_.Put(object) : objects_.Erase(key);
  const Terms old_terms = before != nullptr ? TermsOf(*before) : Terms();
  const Terms new_terms = object != nullptr ? TermsOf(*object) : Terms();
  for (const std::string& term : old_terms) {
    if (!std::ranges::binary_search(new_terms, term)) index_.Erase(Concat(term, key));
  }
  for (const std::string& term : new_terms) {
    if (!std::ranges::binary_search(old_terms, term))
      index_.Put(std::make_shared<Object>(Concat(term, key)));
  }
  return before;
}

}  // namespace muster
