#include "controller/runtime/pod_selections.h"

#include "store/state/index.h"

namespace muster {

void PodSelections::Set(std::string_view key, Selector selector) {
  const Selector* old = book_.Find(key);
  if (old != nullptr && old->ToString() == selector.ToString()) return;
  book_.Set(key, std::move(selector));
  members_.erase(key);
  unsearched_.emplace(key);
}

void PodSelections::Erase(std::string_view key) {
  book_.Erase(key);
  members_.erase(key);
  unsearched_.erase(std::string(key));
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
  if (book_.Find(key) == nullptr) return {};
  if (!members_.contains(key)) SearchNamespaceOf(key, state);
  const absl::btree_set<std::string>& members = members_[key];
  std::vector<ObjectPtr> pods;
  pods.reserve(members.size());
  for (const std::string& member : members) pods.push_back(state.Find(member));
  return pods;
}

void PodSelections::SearchNamespaceOf(std::string_view key, const State& state) {
  const Key own = Key::Parse(key);
  const std::string prefix = Key{own.resource, own.namespace_name, ""}.ToString();
  SelectorBook sought;
  size_t count = 0;
  for (auto at = unsearched_.lower_bound(prefix);
       at != unsearched_.end() && at->starts_with(prefix); at = unsearched_.erase(at)) {
    sought.Set(*at, *book_.Find(*at));
    members_.try_emplace(*at);
    ++count;
  }
  const Selector& selector = *book_.Find(key);
  state.Scan(Key{kPods, own.namespace_name, ""}.ToString(), {}, [&](const ObjectPtr& pod) {
    const auto add = [&](std::string_view each) { members_[each].insert(pod->key); };
    // Trying one selector costs less than looking up each of the pod's labels.
    if (count > 1) {
      sought.ForEachSelecting(*pod, add);
    } else if (Selects(selector, *pod)) {
      add(key);
    }
    return true;
  });
}

}  // namespace muster
