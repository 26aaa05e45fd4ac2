#include <algorithm>

#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/patch/cursor.h"
#include "store/patch/patch.h"

namespace muster {
namespace {

constexpr std::string_view kDirective = "$patch";
constexpr std::string_view kRetainKeys = "$retainKeys";
constexpr std::string_view kOrderPrefix = "$setElementOrder/";
constexpr std::string_view kDeletePrefix = "$deleteFromPrimitiveList/";
constexpr size_t kNowhere = std::numeric_limits<size_t>::max();

// What tells the items of a merged list apart: the value of the merge key, or the item itself.
std::string IdentityOf(const Field& list, const Json& item) {
  return ToText(list.merge_key.empty() ? item : item[list.merge_key]);
}

// Where each identity first occurs in a list.
class Positions {
 public:
  Positions(const Field& list, const Json::Array& items) {
    for (size_t i = 0; i < items.size(); ++i) Add(IdentityOf(list, items[i]), i);
  }

  // Returns the identity's position, which is `position` only if it is new.
  size_t Add(const std::string& identity, size_t position) {
    return positions_.try_emplace(identity, position).first->second;
  }

  size_t Of(std::string_view identity) const {
    const auto at = positions_.find(identity);
    return at != positions_.end() ? at->second : kNowhere;
  }

 private:
  StringMap<size_t> positions_;
};

// The items that the patch names come in its order. Each other item stays ahead of the named
// ones that it preceded before, which puts new items first.
Json::Array Arrange(const Field& list, Json::Array items, const Positions& before,
                    const Positions& named) {
  struct Placed {
    Json* item;
    size_t before, named;
  };
  std::vector<Placed> others;
  std::vector<Placed> chosen;
  for (Json& item : items) {
    const std::string identity = IdentityOf(list, item);
    const Placed placed{&item, before.Of(identity), named.Of(identity)};
    (placed.named == kNowhere ? others : chosen).push_back(placed);
  }
  std::ranges::stable_sort(chosen, {}, &Placed::named);
  Json::Array arranged;
  auto other = others.begin();
  for (const Placed& placed : chosen) {
    for (; other != others.end() && placed.before != kNowhere && other->before < placed.before;
         ++other) {
      arranged.push_back(std::move(*other->item));
    }
    arranged.push_back(std::move(*placed.item));
  }
  for (; other != others.end(); ++other) arranged.push_back(std::move(*other->item));
  return arranged;
}

absl::StatusOr<Json> MergeObject(Cursor cursor, Json target, const Json& patch);

absl::Status CheckItem(const Field& list, const Json& item) {
  const Json& directive = item[kDirective];
  if (!directive.is_null() && !IsOneOf(directive.text(), {"delete", "replace"})) {
    return BadInput("unknown patch directive {} in the list {}", ToText(directive), list.name);
  }
  if (list.merge_key.empty() || directive.text() == "replace" ||
      item.Find(list.merge_key) != nullptr)
    return absl::OkStatus();
  // Kubernetes answers this mistake with 500.
  return absl::InternalError(fmt::format("an item of {} does not contain declared merge key: {}",
                                         list.name, list.merge_key));
}

// `order` is the list's $setElementOrder, or null.
absl::StatusOr<Json> MergeList(Cursor cursor, Json::Array items, const Json& patch,
                               const Json& order) {
  const Field& list = *cursor.list();
  Json::Array changes;
  Json::Array deletions;
  for (const Json& item : patch.items()) {
    RETURN_IF_ERROR(CheckItem(list, item));
    const std::string& directive = item[kDirective].text();
    if (directive == "replace") items.clear();
    if (directive != "replace") (directive == "delete" ? deletions : changes).push_back(item);
  }
  const Positions deleted(list, deletions);
  std::erase_if(items,
                [&](const Json& item) { return deleted.Of(IdentityOf(list, item)) != kNowhere; });

  const Positions before(list, items);
  Positions now = before;
  for (const Json& change : changes) {
    const size_t at = now.Add(IdentityOf(list, change), items.size());
    if (at == items.size()) items.emplace_back();
    ASSIGN_OR_RETURN(items[at], change.is_object()
                                    ? MergeObject(cursor.Item(), std::move(items[at]), change)
                                    : change);
  }
  return Arrange(list, std::move(items), before,
                 Positions(list, order.is_null() ? changes : order.items()));
}

bool Merges(Cursor cursor) { return cursor.list() != nullptr && cursor.list()->patch_merges; }

// Returns the new value of the member `key`, or null if it goes. `patch` is the parent's.
absl::StatusOr<Json> MergeMember(Cursor cursor, std::string_view key, Json value,
                                 const Json* change, const Json& patch) {
  if (Merges(cursor) && (change == nullptr ? value.is_array() : change->is_array())) {
    const Json& order = patch[Concat(kOrderPrefix, key)];
    if (const Json* unwanted = patch.Find(Concat(kDeletePrefix, key))) {
      const Positions deleted(*cursor.list(), unwanted->items());
      std::erase_if(value.mutable_items(),
                    [&](const Json& item) { return deleted.Of(ToText(item)) != kNowhere; });
    }
    if (change == nullptr && order.is_null()) return value;
    Json::Array& items = value.mutable_items();
    // A list that is new is taken whole: its items may share a merge key, as ports do.
    const auto has_directive = [](const Json& item) { return item.Find(kDirective) != nullptr; };
    if (items.empty() && change != nullptr &&
        std::ranges::none_of(change->items(), has_directive)) {
      for (const Json& item : change->items()) {
        ASSIGN_OR_RETURN(items.emplace_back(),
                         item.is_object() ? MergeObject(cursor.Item(), {}, item) : item);
      }
      return value;
    }
    return MergeList(cursor, std::move(items), change != nullptr ? *change : Json(), order);
  }
  if (change == nullptr) return value;
  if (!change->is_object()) return *change;
  return MergeObject(cursor, cursor.is_replaced_by_patch() ? Json() : std::move(value), *change);
}

absl::StatusOr<Json> MergeObject(Cursor cursor, Json target, const Json& patch) {
  if (const Json* directive = patch.Find(kDirective)) {
    if (directive->text() == "delete") return target.is_object() ? Json::Object() : Json();
    if (directive->text() != "replace")
      return BadInput("unknown patch directive {}", ToText(*directive));
    target = {};
  }
  const Json* retain = patch.Find(kRetainKeys);
  ViewSet retained;
  for (const Json& key : patch[kRetainKeys].items()) retained.insert(key.text());

  Json::Members members = target.TakeMembers();
  Json::Members merged;
  absl::Status status;
  ZipMembers(
      members, patch.members(), [&](const std::string& key, Json* value, const Json* change) {
        if (key == kDirective || key == kRetainKeys || key.starts_with(kOrderPrefix) ||
            key.starts_with(kDeletePrefix))
          return;
        if (retain != nullptr && !retained.contains(key)) {
          if (change != nullptr && !change->is_null())
            status.Update(
                BadInput("the patch sets {}, which its $retainKeys leaves out", Quoted(key)));
          return;
        }
        auto result = MergeMember(cursor.Member(key), key,
                                  value != nullptr ? std::move(*value) : Json(), change, patch);
        status.Update(result.status());
        if (result.ok() && !result->is_null()) merged.emplace_back(key, *std::move(result));
      });
  RETURN_IF_ERROR(status);
  return Json::Object(std::move(merged));
}

}  // namespace

absl::StatusOr<Json> StrategicPatch(const Type& type, Json target, const Json& patch) {
  if (!patch.is_object()) return BadInput("a strategic merge patch must be an object");
  return MergeObject(Cursor(type), std::move(target), patch);
}

}  // namespace muster
