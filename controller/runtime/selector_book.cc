#include "controller/runtime/selector_book.h"

#include "store/base/text.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {

void SelectorBook::Set(std::string_view key, Selector selector) {
  Erase(key);
  const std::string_view space = Key::Parse(key).namespace_name;
  std::string shelf(space);
  size_t fewest = SIZE_MAX;
  // Many selectors share a label such as that of their release, so the rarest is taken.
  for (const Requirement& requirement : selector.requirements()) {
    const std::optional<std::string_view> value = selector.PinnedValue(requirement.key);
    if (!value) continue;
    std::string candidate = Concat(space, "/", requirement.key, "=", *value);
    const auto found = shelves_.find(candidate);
    const size_t others = found != shelves_.end() ? found->second.size() : 0;
    if (others >= fewest) continue;
    fewest = others;
    shelf = std::move(candidate);
  }
  shelves_[shelf].emplace(key);
  entries_[key] = {std::move(selector), std::move(shelf)};
}

void SelectorBook::Erase(std::string_view key) {
  const auto entry = entries_.extract(key);
  if (!entry) return;
  const auto shelf = shelves_.find(entry.mapped().shelf);
  shelf->second.erase(key);
  if (shelf->second.empty()) shelves_.erase(shelf);
}

const Selector* SelectorBook::Find(std::string_view key) const {
  const auto entry = entries_.find(key);
  return entry != entries_.end() ? &entry->second.selector : nullptr;
}

void SelectorBook::ForEachSelecting(const Object& object,
                                    absl::FunctionRef<void(std::string_view)> visit) const {
  if (entries_.empty()) return;
  const auto search = [&](std::string_view name) {
    const auto shelf = shelves_.find(name);
    if (shelf == shelves_.end()) return;
    for (const std::string& key : shelf->second) {
      if (Selects(*Find(key), object)) visit(key);
    }
  };
  const std::string_view space = Key::Parse(object.key).namespace_name;
  search(space);
  for (const WireField& field : WireFields(object.metadata().bytes())) {
    if (field.number == metav1::ObjectMeta::kLabelsFieldNumber)
      search(Concat(space, "/", BytesAt(field.bytes, {1}), "=", BytesAt(field.bytes, {2})));
  }
}

bool Selects(const Selector& selector, const Object& object) {
  return selector.MatchesWith([&](std::string_view key) { return object.metadata().Label(key); });
}

}  // namespace muster
