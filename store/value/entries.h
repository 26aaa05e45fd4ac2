// Maps in the generated classes are lists of {key, value} entries, sorted by key.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "store/schema/proto/util.pb.h"

namespace muster {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;
using Labels = Repeated<util::StringEntry>;
using ResourceList = Repeated<util::QuantityEntry>;

// Returns the index at which `key` is or belongs.
template <typename Entry>
int EntryIndex(const Repeated<Entry>& map, std::string_view key) {
  const auto before = [&](const Entry& entry) { return entry.key() < key; };
  return static_cast<int>(std::partition_point(map.begin(), map.end(), before) - map.begin());
}

// Returns the value at `key`, or nullptr.
template <typename Entry>
auto Lookup(const Repeated<Entry>& map, std::string_view key) -> decltype(&map[0].value()) {
  const int at = EntryIndex(map, key);
  return at < map.size() && map[at].key() == key ? &map[at].value() : nullptr;
}

// Returns the value at `key`, or an empty string.
inline std::string_view LabelOf(const Labels& labels, std::string_view key) {
  const std::string* value = Lookup(labels, key);
  return value != nullptr ? std::string_view(*value) : std::string_view();
}

// Returns the value at `key`, having added an empty one if there was none.
template <typename Entry>
auto& Slot(Repeated<Entry>* map, std::string_view key) {
  const int at = EntryIndex(*map, key);
  if (at == map->size() || map->Get(at).key() != key) {
    map->Add()->set_key(std::string(key));
    std::rotate(map->pointer_begin() + at, map->pointer_end() - 1, map->pointer_end());
  }
  return *map->Mutable(at)->mutable_value();
}

// Sets each of `entries` in a map of strings. Unlike a Slot for each, it moves the rest only once.
template <typename Entry, typename Source>
void SetAll(Repeated<Entry>* map, const Repeated<Source>& entries) {
  const int known = map->size();
  int at = 0;
  for (const Source& entry : entries) {
    while (at < known && map->Get(at).key() < entry.key()) ++at;
    Entry* own = at < known && map->Get(at).key() == entry.key() ? map->Mutable(at) : map->Add();
    own->set_key(entry.key());
    own->set_value(entry.value());
  }
  if (map->size() > known)
    std::ranges::sort(map->pointer_begin(), map->pointer_end(), {}, &Entry::key);
}

template <typename T, typename Predicate>
void EraseIf(Repeated<T>* list, Predicate predicate) {
  const auto kept_end = std::stable_partition(list->pointer_begin(), list->pointer_end(),
                                              [&](const T* item) { return !predicate(*item); });
  const auto kept = static_cast<int>(kept_end - list->pointer_begin());
  list->DeleteSubrange(kept, list->size() - kept);
}

template <typename Entry>
void EraseKey(Repeated<Entry>* map, std::string_view key) {
  EraseIf(map, [&](const Entry& entry) { return entry.key() == key; });
}

// Returns the first item for which `name_of` gives `name`, or nullptr.
template <typename T, typename Getter>
const T* FindBy(const Repeated<T>& list, Getter name_of, std::string_view name) {
  for (const T& item : list) {
    if (std::invoke(name_of, item) == name) return &item;
  }
  return nullptr;
}

}  // namespace muster
