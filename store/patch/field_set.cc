#include "store/patch/field_set.h"

#include <algorithm>

#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

constexpr std::string_view kSelf = ".";

bool HasSelf(const FieldSet& set) {
  return set.is_object() && (set.members().empty() || set.Find(kSelf) != nullptr);
}

FieldSet MakeSet(bool has_self, Json::Members children) {
  if (children.empty()) return has_self ? Json::Object() : Json();
  if (has_self) children.emplace(children.begin(), std::string(kSelf), Json::Object());
  return Json::Object(std::move(children));
}

template <typename String>
void AddChild(Json::Members& children, String&& step, FieldSet child) {
  if (!child.is_null()) children.emplace_back(std::forward<String>(step), std::move(child));
}

// `keep(in left, in right)` says whether a field is in the result.
template <typename Keep>
FieldSet Combine(const FieldSet& left, const FieldSet& right, Keep keep) {
  if (right.is_null()) return keep(true, false) ? left : Json();
  if (left.is_null()) return keep(false, true) ? right : Json();
  static const FieldSet kEmpty;
  Json::Members children;
  const auto combine = [&](const std::string& step, const Json* l, const Json* r) {
    if (step != kSelf)
      AddChild(children, step,
               Combine(l != nullptr ? *l : kEmpty, r != nullptr ? *r : kEmpty, keep));
  };
  if (keep(false, true)) {
    ZipMembers(left.members(), right.members(), combine);
  } else {
    for (const auto& [step, child] : left.members()) combine(step, &child, right.Find(step));
  }
  return MakeSet(keep(HasSelf(left), HasSelf(right)), std::move(children));
}

struct Part {
  const Json* json;
  Cursor cursor;
};

using Step = Keyed<Part>;

// The parts of `whole` that can be owned, sorted by step.
std::vector<Step> StepsInto(const Part* whole) {
  std::vector<Step> steps;
  if (whole == nullptr || !IsDivisible(whole->cursor, *whole->json)) return steps;
  steps.reserve(whole->json->members().size() + whole->json->items().size());
  for (const auto& [key, value] : whole->json->members()) {
    steps.push_back({Concat("f:", key), {&value, whole->cursor.Member(key)}});
  }
  if (whole->json->is_object()) return steps;
  for (const Json& item : whole->json->items()) {
    steps.push_back({StepTo(*whole->cursor.list(), item), {&item, whole->cursor.Item()}});
  }
  std::ranges::stable_sort(steps, {}, &Step::key);
  steps.erase(std::ranges::unique(steps, {}, &Step::key).begin(), steps.end());
  return steps;
}

// One of the two may be nullptr.
FieldChanges Compare(const Part* before, const Part* after) {
  const bool is_in_both = before != nullptr && after != nullptr;
  if (is_in_both && *before->json == *after->json) return {};
  const std::vector<Step> old_steps = StepsInto(before);
  const std::vector<Step> new_steps = StepsInto(after);
  Json::Members written;
  Json::Members removed;
  ZipMembers(old_steps, new_steps,
             [&](const std::string& step, const Part* old_part, const Part* new_part) {
               FieldChanges changes = Compare(old_part, new_part);
               AddChild(written, step, std::move(changes.written));
               AddChild(removed, step, std::move(changes.removed));
             });
  const bool is_changed_leaf = is_in_both && old_steps.empty() && new_steps.empty();
  return {MakeSet(before == nullptr || is_changed_leaf, std::move(written)),
          MakeSet(after == nullptr, std::move(removed))};
}

// A struct's field is claimed only through its leaves; an item or a map's entry is itself claimed.
FieldSet Claimed(const Part& part, bool claims_self) {
  std::vector<Step> steps = StepsInto(&part);
  Json::Members children;
  if (!steps.empty()) children.reserve(steps.size() + 1);  // With the set's own step.
  for (Step& step : steps)
    AddChild(children, std::move(step.key), Claimed(step.value, !part.cursor.is_struct()));
  const bool is_leaf =
      children.empty() && !(part.json->is_array() && IsDivisible(part.cursor, *part.json));
  return MakeSet(claims_self || is_leaf, std::move(children));
}

std::string Spell(std::string_view step) {
  if (ConsumePrefix(step, "f:")) return Concat(".", step);
  if (ConsumePrefix(step, "v:")) return Concat("[=", step, "]");
  ConsumePrefix(step, "k:");
  const Json keys = ParseJson(step).value_or(Json());
  std::vector<std::string> terms;
  for (const auto& [key, value] : keys.members()) terms.push_back(Concat(key, "=", ToText(value)));
  return Concat("[", Join(terms, ","), "]");
}

void AddPaths(const FieldSet& set, const std::string& path, std::vector<std::string>& paths) {
  if (HasSelf(set)) paths.push_back(path);
  for (const auto& [step, child] : set.members()) {
    if (step != kSelf) AddPaths(child, path + Spell(step), paths);
  }
}

}  // namespace

FieldSet Union(const FieldSet& left, const FieldSet& right) {
  return Combine(left, right, std::logical_or());
}

// By halves, so that no field is copied once for each set.
FieldSet Union(std::span<const FieldSet> sets) {
  if (sets.size() < 2) return sets.empty() ? FieldSet() : sets.front();
  const size_t half = sets.size() / 2;
  return Union(Union(sets.first(half)), Union(sets.subspan(half)));
}

FieldSet Difference(const FieldSet& left, const FieldSet& right) {
  return Combine(left, right, std::greater());
}

FieldSet Intersection(const FieldSet& left, const FieldSet& right) {
  return Combine(left, right, std::logical_and());
}

std::vector<std::string> PathsOf(const FieldSet& set) {
  std::vector<std::string> paths;
  AddPaths(set, "", paths);
  return paths;
}

std::string StepTo(const Field& list, const Json& item) {
  if (list.list_type == ListType::kSet) return Concat("v:", ToText(item));
  Json keys = Json::Object();
  for (const std::string& key : list.list_keys) {
    const Json& value = item[key].is_null() ? list.key_defaults[key] : item[key];
    if (!value.is_null()) keys.Slot(key) = value;
  }
  return Concat("k:", ToText(keys));
}

bool IsDivisible(Cursor cursor, const Json& value) {
  if (value.is_object()) return !cursor.is_atomic_object();
  return value.is_array() && cursor.list() != nullptr &&
         cursor.list()->list_type != ListType::kAtomic;
}

FieldChanges CompareFields(Cursor cursor, const Json& before, const Json& after) {
  const Part old_part{&before, cursor};
  const Part new_part{&after, cursor};
  return Compare(&old_part, &new_part);
}

FieldSet AppliedFields(Cursor cursor, const Json& configuration) {
  return Claimed({&configuration, cursor}, false);
}

}  // namespace muster
