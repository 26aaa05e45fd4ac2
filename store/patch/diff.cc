#include "store/patch/diff.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "store/base/common_ends.h"
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/patch/cursor.h"

namespace muster {
namespace {

// The keys of a list's items, as in "name=web", in order.
struct ItemKeys {
  std::vector<std::string> in_order;
  StringMap<size_t> positions;
};

// Returns nothing unless `names` tell all the items apart. With no names, an item is its own key.
std::optional<ItemKeys> KeysOf(const Json::Array& items, const std::vector<std::string>& names) {
  const auto show = [](const Json& value) {
    return value.is_string() ? value.text() : ToText(value);
  };
  ItemKeys keys;
  for (const Json& item : items) {
    std::vector<std::string> parts;
    if (names.empty()) parts.push_back(ToText(item));
    for (const std::string& name : names) {
      if (const Json* value = item.Find(name)) parts.push_back(Concat(name, "=", show(*value)));
    }
    const std::string& key = keys.in_order.emplace_back(Join(parts, ","));
    if (key.empty() || !keys.positions.emplace(key, keys.positions.size()).second)
      return std::nullopt;
  }
  return keys;
}

// The schema's word comes first. Without it, these are how Kubernetes' lists are usually keyed.
std::vector<std::vector<std::string>> KeyChoices(const Field* list) {
  if (list != nullptr && !list->list_keys.empty()) return {list->list_keys};
  if (list != nullptr && !list->merge_key.empty()) return {{list->merge_key}};
  if (list != nullptr && list->list_type == ListType::kSet) return {{}};
  return {{"name"}, {"type"}, {"key"}};
}

std::string StepTo(std::string_view key, bool is_first) {
  const bool is_plain = !key.empty() && std::ranges::all_of(key, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  });
  return is_plain ? Concat(is_first ? "" : ".", key) : Concat("[", ToText(key), "]");
}

std::optional<Json> Copy(const Json* value) {
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

class Differ {
 public:
  // A side that lacks the value is nullptr.
  void Compare(const std::string& path, Cursor at, const Json* before, const Json* after) {
    static const Json kNothing;
    const Json& left = before != nullptr ? *before : kNothing;
    const Json& right = after != nullptr ? *after : kNothing;
    const auto both = [&](bool (Json::*is)() const) {
      return (before == nullptr || (left.*is)()) && (after == nullptr || (right.*is)());
    };
    if (both(&Json::is_object) && left.members().size() + right.members().size() > 0) {
      ZipMembers(left.members(), right.members(),
                 [&](const std::string& key, const Json* old, const Json* now) {
                   if (old == nullptr || now == nullptr || *old != *now)
                     Compare(path + StepTo(key, path.empty()), at.Member(key), old, now);
                 });
    } else if (both(&Json::is_array) && left.items().size() + right.items().size() > 0) {
      CompareLists(path, at, left.items(), right.items());
    } else if (before == nullptr || after == nullptr || left != right) {
      diffs_.push_back({path, Copy(before), Copy(after)});
    }
  }

  std::vector<FieldDiff> Take() && { return std::move(diffs_); }

 private:
  // An item that came or went is shown whole.
  void CompareItems(std::string_view list, std::string_view key, Cursor at, const Json* before,
                    const Json* after) {
    if (before == nullptr || after == nullptr) {
      diffs_.push_back({Concat(list, "[", key, "]"), Copy(before), Copy(after)});
    } else if (*before != *after) {
      Compare(Concat(list, "[", key, "]"), at.Item(), before, after);
    }
  }

  void CompareLists(const std::string& path, Cursor at, const Json::Array& before,
                    const Json::Array& after) {
    for (const std::vector<std::string>& names : KeyChoices(at.list())) {
      const std::optional<ItemKeys> old = KeysOf(before, names);
      const std::optional<ItemKeys> now = old ? KeysOf(after, names) : std::nullopt;
      if (now) return CompareByKey(path, at, {before, *old}, {after, *now});
    }
    const auto [head, tail] = CommonEnds(before, after);
    const auto item = [tail = tail](const Json::Array& items, size_t i) {
      return i < items.size() - tail ? &items[i] : nullptr;
    };
    for (size_t i = head; i < std::max(before.size(), after.size()) - tail; ++i)
      CompareItems(path, std::to_string(i), at, item(before, i), item(after, i));
  }

  struct KeyedList {
    const Json* Find(const std::string& key) const {
      const auto at = keys.positions.find(key);
      return at != keys.positions.end() ? &items[at->second] : nullptr;
    }

    const Json::Array& items;
    const ItemKeys& keys;
  };

  void CompareByKey(const std::string& path, Cursor at, KeyedList before, KeyedList after) {
    Json::Array old_order;
    Json::Array new_order;
    for (const std::string& key : before.keys.in_order) {
      CompareItems(path, key, at, before.Find(key), after.Find(key));
      if (after.Find(key) != nullptr) old_order.emplace_back(key);
    }
    for (const std::string& key : after.keys.in_order) {
      before.Find(key) == nullptr ? CompareItems(path, key, at, nullptr, after.Find(key))
                                  : void(new_order.emplace_back(key));
    }
    // Writers of conditions shuffle them, and nothing reads their order.
    if (old_order != new_order && !path.ends_with("status.conditions"))
      diffs_.push_back({path + "[*]", std::move(old_order), std::move(new_order)});
  }

  std::vector<FieldDiff> diffs_;
};

void RemoveMembers(Json* object, std::initializer_list<std::string_view> keys) {
  if (object == nullptr) return;
  for (const std::string_view key : keys) object->Take(key);
}

}  // namespace

void RemoveNoise(Json& object) {
  if (Json* metadata = object.Find("metadata")) {
    RemoveMembers(metadata, {"managedFields", "resourceVersion", "generation"});
    RemoveMembers(metadata->Find("annotations"),
                  {"kubectl.kubernetes.io/last-applied-configuration",
                   "control-plane.alpha.kubernetes.io/leader"});
    if ((*metadata)["annotations"].members().empty()) metadata->Take("annotations");
  }
  if (object["kind"] == "Lease") RemoveMembers(object.Find("spec"), {"renewTime"});
  if (!object["status"]["conditions"].is_array()) return;
  for (Json& condition : object.Slot("status").Slot("conditions").mutable_items())
    RemoveMembers(&condition, {"lastHeartbeatTime", "lastProbeTime"});
}

std::vector<FieldDiff> DiffFields(const Type& type, const Json& before, const Json& after) {
  Differ differ;
  differ.Compare("", Cursor(type), &before, &after);
  return std::move(differ).Take();
}

}  // namespace muster
