#include "store/rules/context.h"

#include <algorithm>

namespace muster {
namespace {

Revision RevisionOf(const Object* object) { return object != nullptr ? object->revision : 0; }

}  // namespace

void ReadSet::AddKey(std::string key, const Object* found) {
  constexpr size_t kUsualReads = 4;
  keys_.reserve(kUsualReads);
  keys_.push_back({std::move(key), RevisionOf(found)});
}

void ReadSet::AddRange(std::string term, std::string prefix, const std::vector<ObjectPtr>& found) {
  ranges_.push_back({std::move(term), std::move(prefix), found});
}

bool ReadSet::HoldsIn(const State& state) const {
  const auto key_holds = [&](const KeyRead& read) {
    return RevisionOf(state.Find(read.key).get()) == read.revision;
  };
  const auto range_holds = [&](const RangeRead& read) {
    return (read.term.empty() ? state.List(read.prefix) : state.ListTerm(read.term, read.prefix)) ==
           read.found;
  };
  return std::ranges::all_of(keys_, key_holds) && std::ranges::all_of(ranges_, range_holds);
}

const ObjectPtr& Context::Get(const Key& key) {
  std::string text = key.ToString();
  const ObjectPtr& found = state().Find(text);
  reads_.AddKey(std::move(text), found.get());
  return found;
}

std::vector<ObjectPtr> Context::List(std::string prefix) {
  std::vector<ObjectPtr> found = state().List(prefix);
  reads_.AddRange({}, std::move(prefix), found);
  return found;
}

std::vector<ObjectPtr> Context::WithTerm(std::string term) {
  std::vector<ObjectPtr> found = state().ListTerm(term);
  reads_.AddRange(std::move(term), {}, found);
  return found;
}

void Context::Amend(const Object& other, std::string bytes) {
  amendments_.push_back(std::make_shared<Object>(other.key, std::move(bytes), other.revision));
}

}  // namespace muster
