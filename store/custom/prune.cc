#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/custom/structure.h"
#include "store/schema/schema.h"
#include "store/value/entries.h"

namespace muster {
namespace {

constexpr size_t kMaxComplaints = 100;

class Pruner {
 public:
  explicit Pruner(std::vector<std::string>& complaints) : complaints_(complaints) {}

  void Prune(const SchemaProps& schema, bool is_resource, bool keeps_unknown, Json& value,
             const Path& at) {
    keeps_unknown |= schema.x_kubernetes_preserve_unknown_fields();
    is_resource |= schema.x_kubernetes_embedded_resource();
    if (value.is_array() && schema.has_items()) {
      int index = 0;
      for (Json& item : value.mutable_items())
        Prune(schema.items().schema(), false, keeps_unknown, item, at[index++]);
    }
    if (!value.is_object()) return;
    Json::Members kept;
    for (Json::Member& member : value.TakeMembers()) {
      const SchemaProps* own = SchemaOfMember(schema, member.key);
      if (is_resource && IsOneOf(member.key, {"apiVersion", "kind", "metadata"})) {
        if (member.key == "metadata") PruneMetadata(member.value, at["metadata"]);
        kept.push_back(std::move(member));
      } else if (own != nullptr) {
        Prune(*own, false, false, member.value, at[member.key]);
        if (!member.value.is_null() || own->nullable()) kept.push_back(std::move(member));
      } else if (keeps_unknown || schema.additional_properties().allows()) {
        kept.push_back(std::move(member));
      } else {
        Complain(at[member.key]);
      }
    }
    value = Json::Object(std::move(kept));
  }

 private:
  void PruneMetadata(Json& metadata, const Path& at) {
    if (!metadata.is_object()) return;
    const auto& known = TypeOf<metav1::ObjectMeta>().fields;
    Json::Members members = metadata.TakeMembers();
    std::erase_if(members, [&](const Json::Member& member) {
      const bool is_unknown = std::ranges::find(known, member.key, &Field::name) == known.end();
      if (is_unknown) Complain(at[member.key]);
      return is_unknown;
    });
    metadata = Json::Object(std::move(members));
  }

  void Complain(const Path& at) {
    if (complaints_.size() < kMaxComplaints)
      complaints_.push_back("unknown field " + Quoted(at.ToString()));
  }

  std::vector<std::string>& complaints_;
};

}  // namespace

const SchemaProps* SchemaOfMember(const SchemaProps& schema, std::string_view key) {
  if (const SchemaProps* named = Lookup(schema.properties(), key)) return named;
  return schema.additional_properties().has_schema() ? &schema.additional_properties().schema()
                                                     : nullptr;
}

void PruneUnknown(const SchemaProps& schema, bool is_root, Json& value,
                  std::vector<std::string>& complaints) {
  std::vector<Cause> unused;
  Pruner(complaints).Prune(schema, is_root, false, value, Path(unused));
}

void FillDefaults(const SchemaProps& schema, Json& value) {
  if (value.is_null() && schema.has_default_() && !schema.nullable())
    value = ParseJson(schema.default_().raw()).value_or(Json());
  if (value.is_array()) {
    for (Json& item : value.mutable_items()) FillDefaults(schema.items().schema(), item);
  }
  if (!value.is_object()) return;
  for (const auto& property : schema.properties()) {
    if (property.value().has_default_() && value.Find(property.key()) == nullptr) {
      value.Slot(property.key()) = ParseJson(property.value().default_().raw()).value_or(Json());
    }
  }
  Json::Members members = value.TakeMembers();
  for (Json::Member& member : members) {
    if (const SchemaProps* own = SchemaOfMember(schema, member.key))
      FillDefaults(*own, member.value);
  }
  value = Json::Object(std::move(members));
}

}  // namespace muster
