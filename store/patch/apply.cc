#include "store/patch/apply.h"

#include "store/base/string_map.h"
#include "store/base/text.h"

namespace muster {
namespace {

// The applied items come in their own order, and the others keep their places among them.
Json::Array MergeItems(Cursor cursor, Json::Array live, const Json::Array& applied) {
  const Field& list = *cursor.list();
  std::vector<std::string> live_steps;
  live_steps.reserve(live.size());
  for (const Json& item : live) live_steps.push_back(StepTo(list, item));
  StringMap<size_t> live_index;
  for (size_t i = 0; i < live.size(); ++i) live_index.try_emplace(live_steps[i], i);
  std::vector<size_t> partner(applied.size(), live.size());
  StringSet applied_steps;
  for (size_t i = 0; i < applied.size() && !live.empty(); ++i) {
    const std::string step = StepTo(list, applied[i]);
    if (const auto at = live_index.find(step);
        at != live_index.end() && !applied_steps.contains(step))
      partner[i] = at->second;
    applied_steps.insert(step);
  }

  Json::Array merged;
  size_t next_live = 0;
  const auto keep_live_up_to = [&](size_t end) {
    for (; next_live < end; ++next_live) {
      if (!applied_steps.contains(live_steps[next_live]))
        merged.push_back(std::move(live[next_live]));
    }
  };
  size_t next_shared = 0;
  for (size_t i = 0; i < applied.size(); ++i) {
    next_shared = std::max(next_shared, i);
    while (next_shared < applied.size() && partner[next_shared] == live.size()) ++next_shared;
    keep_live_up_to(next_shared < applied.size() ? partner[next_shared] : live.size());
    Json base = partner[i] < live.size() ? std::move(live[partner[i]]) : Json();
    merged.push_back(MergeConfiguration(cursor.Item(), std::move(base), applied[i]));
  }
  keep_live_up_to(live.size());
  return merged;
}

}  // namespace

Json MergeConfiguration(Cursor cursor, Json live, const Json& configuration) {
  if (configuration.is_null() && IsDivisible(cursor, live)) return live;
  if (!IsDivisible(cursor, configuration)) return configuration;
  if (configuration.is_array())
    return MergeItems(cursor, std::move(live.mutable_items()), configuration.items());
  Json::Members members = live.TakeMembers();
  Json::Members merged;
  merged.reserve(std::max(members.size(), configuration.members().size()));
  ZipMembers(members, configuration.members(),
             [&](const std::string& key, Json* value, const Json* applied) {
               Json base = value != nullptr ? std::move(*value) : Json();
               merged.emplace_back(
                   key, applied != nullptr
                            ? MergeConfiguration(cursor.Member(key), std::move(base), *applied)
                            : std::move(base));
             });
  return Json::Object(std::move(merged));
}

void Prune(Cursor cursor, Json& value, const FieldSet& released, const FieldSet& still_owned) {
  if (!IsDivisible(cursor, value)) return;
  // Returns whether the part stays.
  const auto prune = [&](const std::string& step, Cursor part_cursor, Json& part) {
    if (released[step].is_null()) return true;
    if (still_owned[step].is_null()) return false;
    Prune(part_cursor, part, released[step], still_owned[step]);
    return true;
  };
  if (value.is_object()) {
    Json::Members kept;
    for (Json::Member& member : value.TakeMembers()) {
      if (prune(Concat("f:", member.key), cursor.Member(member.key), member.value))
        kept.push_back(std::move(member));
    }
    value = Json::Object(std::move(kept));
    return;
  }
  Json::Array kept;
  for (Json& item : value.mutable_items()) {
    Json keys;  // An item that stays needs them, whoever owns them.
    for (const std::string& key : cursor.list()->list_keys) keys.Slot(key) = item[key];
    if (!prune(StepTo(*cursor.list(), item), cursor.Item(), item)) continue;
    for (Json::Member& key : keys.TakeMembers()) item.Slot(key.key) = std::move(key.value);
    kept.push_back(std::move(item));
  }
  value = std::move(kept);
}

}  // namespace muster
