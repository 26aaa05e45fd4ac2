#include "controller/runtime/pod_selections.h"

#include "store/state/index.h"

namespace muster {

void PodSelections::Set(std::string_view key, Selector selector) {
  const Selector* old = book_.Find(key);
  if (old != nullptr && old->ToString() == selector.ToString()) return;
  book_.Set(key, std::move(selector));
  members_.erase(key);
}

void PodSelections::Erase(std::string_view key) {
  book_.Erase(key);
  members_.erase(key);
}

void PodSelections::Observe(const Event& pod, absl::FunctionRef<void(std::string_view)> visit) {
  for (const Object* version : {pod.before.get(), pod.after()}) {
    if (version == nullptr) continue;
    book_.ForEachSelecting(*version, [&](std::string_view key) {
      if (const auto known = members_.find(key); known != members_.end()) {
        version == pod.after() ? void(known->second.insert(version->key))
                               : void(known->second.erase(version->key));
      }
      visit(key);
    });
  }
}

std::vector<ObjectPtr> PodSelections::PodsOf(std::string_view key, const State& state) {
  const Selector* selector = book_.Find(key);
  if (selector == nullptr) return {};
  const auto entry = members_.try_emplace(key);
  absl::btree_set<std::string>& members = entry.first->second;
  if (entry.second) {
    state.Scan(Key{kPods, Key::Parse(key).namespace_name, ""}.ToString(), {},
               [&](const ObjectPtr& pod) {
                 if (Selects(*selector, *pod)) members.insert(members.end(), pod->key);
                 return true;
               });
  }
  std::vector<ObjectPtr> pods;
  pods.reserve(members.size());
  for (const std::string& member : members) pods.push_back(state.Find(member));
  return pods;
}

}  // namespace muster
