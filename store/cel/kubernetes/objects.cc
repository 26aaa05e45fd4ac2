#include "store/cel/kubernetes/objects.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "store/base/text.h"
#include "store/cel/library.h"
#include "store/value/entries.h"
#include "store/value/string_formats.h"

namespace muster::cel {
namespace {

// A property whose name is no identifier is spelt with escapes in a rule.
std::string Unescaped(std::string_view name) {
  std::string plain = absl::StrReplaceAll(
      std::string(name),
      {{"__underscores__", "__"}, {"__dot__", "."}, {"__dash__", "-"}, {"__slash__", "/"}});
  const bool is_keyword =
      plain == name && name.size() > 4 && name.starts_with("__") && name.ends_with("__");
  return is_keyword ? plain.substr(2, plain.size() - 4) : plain;
}

bool IsMap(const SchemaProps& schema) { return schema.additional_properties().has_schema(); }

std::string_view TypeOfString(std::string_view format) {
  return format == "byte"                         ? "bytes"
         : format == "duration"                   ? "duration"
         : IsOneOf(format, {"date", "date-time"}) ? "timestamp"
                                                  : "string";
}

bool DescribesMetadata(const SchemaProps& resource) {
  const SchemaProps* metadata = Lookup(resource.properties(), "metadata");
  return metadata != nullptr && Lookup(metadata->properties(), "name") != nullptr &&
         Lookup(metadata->properties(), "generateName") != nullptr;
}

TypePtr TypeOfObject(const SchemaProps& schema, bool is_resource) {
  return Type::Object(
      fmt::format("{}", fmt::ptr(&schema)), [&schema, is_resource](std::string_view name) {
        if (is_resource && IsOneOf(name, {"apiVersion", "kind"})) return Type::Named("string");
        if (is_resource && name == "metadata" && !DescribesMetadata(schema)) {
          return Type::Object("metadata", [](std::string_view field) {
            return IsOneOf(field, {"name", "generateName"}) ? Type::Named("string") : nullptr;
          });
        }
        const SchemaProps* property = Lookup(schema.properties(), Unescaped(name));
        return property != nullptr ? TypeOfSchema(*property) : nullptr;
      });
}

Value ValueOfString(const std::string& text, std::string_view format) {
  const std::string_view type = TypeOfString(format);
  if (type == "duration") {
    Value exact = ReadDuration(text);
    const std::optional<absl::Duration> loose =
        exact.is_error() ? ParseDurationInWords(text) : std::nullopt;
    return loose ? Value::Duration(*loose) : std::move(exact);
  }
  if (type == "timestamp") return ReadTimestamp(format == "date" ? text + "T00:00:00Z" : text);
  if (type != "bytes") return Value::View(text);
  std::optional<std::string> bytes = FromBase64(text);
  return bytes ? Value::Bytes(*std::move(bytes)) : Value::Error("the text is not base64");
}

class JsonList final : public List {
 public:
  JsonList(const Json& json, const SchemaProps* schema) : items_(json.items()), schema_(schema) {}

  int64_t size() const override { return std::ssize(items_); }
  Value At(int64_t index) const override {
    return ValueOf(items_[index], schema_ != nullptr ? &schema_->items().schema() : nullptr);
  }

  bool is_keyed() const override {
    return schema_ != nullptr && IsOneOf(schema_->x_kubernetes_list_type(), {"set", "map"});
  }
  Value KeyOf(const Value& item) const override {
    if (schema_->x_kubernetes_list_map_keys().empty() || !item.is(Value::Kind::kMap)) return item;
    std::vector<Value> keys;
    keys.reserve(schema_->x_kubernetes_list_map_keys_size());
    for (const std::string& key : schema_->x_kubernetes_list_map_keys())
      keys.push_back(item.map().Find(Value::View(key)).value_or(Value()));
    return Value::ListOf(std::move(keys));
  }

 private:
  const Json::Array& items_;
  const SchemaProps* schema_;
};

class JsonMap final : public Map {
 public:
  JsonMap(const Json& json, const SchemaProps* schema) : json_(json), schema_(schema) {}

  int64_t size() const override { return std::ssize(json_.members()); }
  std::pair<Value, Value> At(int64_t index) const override {
    const auto& [key, value] = json_.members()[index];
    return {Value::View(key), Member(key, value)};
  }
  std::optional<Value> Find(const Value& key) const override {
    const Json* value = key.is(Value::Kind::kString) ? json_.Find(key.text()) : nullptr;
    return value != nullptr ? std::optional(Member(key.text(), *value)) : std::nullopt;
  }
  // A property that is null counts as absent.
  std::optional<Value> Field(std::string_view name) const override {
    if (schema_ == nullptr || IsMap(*schema_)) return Find(Value::View(name));
    std::optional<Value> value = Has(name, "__") ? Find(Unescaped(name)) : Find(Value::View(name));
    return value && value->is(Value::Kind::kNull) ? std::nullopt : value;
  }

 private:
  Value Member(std::string_view key, const Json& value) const {
    return ValueOf(value, schema_ != nullptr ? SchemaOfMember(*schema_, key) : nullptr);
  }

  const Json& json_;
  const SchemaProps* schema_;
};

}  // namespace

TypePtr TypeOfSchema(const SchemaProps& schema, bool is_root) {
  const std::string& type = schema.type();
  if (schema.x_kubernetes_int_or_string()) return Type::Named(Type::kDyn);
  if (type == "string") return Type::Named(TypeOfString(schema.format()));
  if (type == "integer") return Type::Named("int");
  if (type == "number") return Type::Named("double");
  if (type == "boolean") return Type::Named("bool");
  if (type == "array") {
    const TypePtr item = TypeOfSchema(schema.items().schema());
    return item != nullptr ? Type::Of("list", {item}) : nullptr;
  }
  if (type != "object") return nullptr;
  if (!IsMap(schema))
    return TypeOfObject(schema, is_root || schema.x_kubernetes_embedded_resource());
  const TypePtr value = TypeOfSchema(schema.additional_properties().schema());
  return value != nullptr ? Type::Of("map", {Type::Named("string"), value}) : nullptr;
}

Value ValueOf(const Json& json, const SchemaProps* schema) {
  if (json.is_string())
    return ValueOfString(json.text(), schema != nullptr ? std::string_view(schema->format()) : "");
  if (json.is_bool()) return json.boolean();
  if (json.is_integer())
    return schema != nullptr && schema->type() == "number" ? Value(json.number())
                                                           : Value(json.integer());
  if (json.is_real()) {
    const bool is_whole =
        schema != nullptr && schema->type() == "integer" && std::abs(json.real()) < 0x1p63;
    return is_whole ? Value(static_cast<int64_t>(json.real())) : Value(json.real());
  }
  if (json.is_array()) return std::shared_ptr<const List>(std::make_shared<JsonList>(json, schema));
  if (json.is_object()) return std::shared_ptr<const Map>(std::make_shared<JsonMap>(json, schema));
  return {};
}

}  // namespace muster::cel
