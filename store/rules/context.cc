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

void ReadSet::AddTerm(std::string term, const std::vector<ObjectPtr>& found) {
  terms_.push_back({std::move(term), found});
}

bool ReadSet::HoldsIn(const State& state) const {
  return std::ranges::all_of(keys_,
                             [&](const KeyRead& read) {
                               return RevisionOf(state.Find(read.key).get()) == read.revision;
                             }) &&
         std::ranges::all_of(
             terms_, [&](const TermRead& read) { return state.ListTerm(read.term) == read.found; });
}

const ObjectPtr& Context::Get(const Key& key) {
  std::string text = key.ToString();
  const ObjectPtr& found = state_.Find(text);
  reads_.AddKey(std::move(text), found.get());
  return found;
}

std::vector<ObjectPtr> Context::WithTerm(std::string term) {
  std::vector<ObjectPtr> found = state_.ListTerm(term);
  reads_.AddTerm(std::move(term), found);
  return found;
}

}  // namespace muster
