#include "store/state/state.h"

#include <future>
#include <span>

#include "store/base/parallel.h"
#include "store/base/prefetch.h"
#include "store/state/index.h"

namespace muster {
namespace {

std::vector<ObjectPtr> IndexEntries(std::span<const ObjectPtr> objects) {
  std::vector<ObjectPtr> entries;
  for (size_t i = 0; i < objects.size(); ++i) {
    constexpr size_t kAhead = 4;
    if (i + kAhead < objects.size()) Prefetch(objects[i + kAhead]->bytes);
    const ObjectPtr& object = objects[i];
    for (const std::string& term : TermsOf(*object))
      entries.push_back(std::make_shared<Object>(Concat(term, object->key)));
  }
  return entries;
}

}  // namespace

State State::Of(std::vector<ObjectPtr> objects, Revision revision) {
  std::vector<ObjectPtr> entries;
  for (std::vector<ObjectPtr>&part : InSlices(objects.size(), [&](size_t first, size_t count) {
         return IndexEntries(std::span(objects).subspan(first, count));
       })) {
    std::ranges::move(part, std::back_inserter(entries));
  }
  const auto launch = entries.size() < kSmallestSlice ? std::launch::deferred : std::launch::async;
  std::future<Tree> index = std::async(launch, Tree::Of, std::move(entries));
  State state;
  state.objects_ = Tree::Of(std::move(objects));
  state.index_ = index.get();
  state.revision_ = revision;
  return state;
}

std::vector<ObjectPtr> State::List(std::string_view prefix) const {
  std::vector<ObjectPtr> objects;
  Scan(prefix, {}, [&](const ObjectPtr& object) {
    objects.push_back(object);
    return true;
  });
  return objects;
}

std::vector<std::string> State::Kinds() const {
  std::vector<std::string> kinds;
  for (bool has_found = true; std::exchange(has_found, false);) {
    // No namespace starts with that byte, so it comes after every key of the kind.
    Scan({}, kinds.empty() ? "" : kinds.back() + "/\xFF", [&](const ObjectPtr& object) {
      kinds.emplace_back(Key::Parse(object->key).resource);
      has_found = true;
      return false;
    });
  }
  return kinds;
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
