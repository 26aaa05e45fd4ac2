#include "apiserver/openapi/gnostic.h"

#include "store/codec/json_text.h"
#include "store/codec/wire.h"

namespace muster::openapi {
namespace {

// Each of these adds the fields of one message, by their numbers in gnostic's OpenAPIv2.proto.
using AddFields = void (*)(Appender& out, const Json& value);

void AddText(Appender& out, uint32_t number, const Json& value) {
  if (value.is_string()) AddBytesField(out, number, value.text());
}

void AddTexts(Appender& out, uint32_t number, const Json& values) {
  for (const Json& value : values.items()) AddText(out, number, value);
}

// Adds `value` inside as many messages as `path` has numbers.
void AddNested(Appender& out, std::initializer_list<uint32_t> path, const Json& value,
               AddFields add_fields) {
  if (value.is_null()) return;
  const auto add_from = [&](const auto& self, const uint32_t* number) -> void {
    if (number == path.end()) return add_fields(out, value);
    AddMessageField(out, *number, [&] { self(self, number + 1); });
  };
  add_from(add_from, path.begin());
}

void AddNamed(Appender& out, uint32_t number, const Json::Member& member, AddFields add_fields) {
  AddMessageField(out, number, [&] {
    AddBytesField(out, 1, member.key);
    AddNested(out, {2}, member.value, add_fields);
  });
}

// The field holds YAML, of which JSON is a part.
void AddAny(Appender& out, const Json& value) { AddBytesField(out, 2, ToText(value)); }

void AddExtensions(Appender& out, uint32_t number, const Json& object) {
  for (const Json::Member& member : object.members()) {
    if (member.key.starts_with("x-")) AddNamed(out, number, member, AddAny);
  }
}

void AddSchema(Appender& out, const Json& schema);

void AddSchemas(Appender& out, const Json& by_name) {
  for (const Json::Member& member : by_name.members()) AddNamed(out, 1, member, AddSchema);
}

void AddSchema(Appender& out, const Json& schema) {
  AddText(out, 1, schema["$ref"]);
  AddText(out, 2, schema["format"]);
  AddText(out, 4, schema["description"]);
  AddTexts(out, 19, schema["required"]);
  if (const Json& values = schema["additionalProperties"]; values.is_object())
    AddNested(out, {21, 1}, values, AddSchema);
  if (const Json& type = schema["type"]; type.is_string())
    AddMessageField(out, 22, [&] { AddText(out, 1, type); });
  AddNested(out, {23, 1}, schema["items"], AddSchema);
  AddNested(out, {25}, schema["properties"], AddSchemas);
  AddExtensions(out, 31, schema);
}

void AddQueryParameter(Appender& out, const Json& parameter) {
  AddText(out, 2, parameter["in"]);
  AddText(out, 4, parameter["name"]);
  AddText(out, 6, parameter["type"]);
}

void AddOperation(Appender& out, const Json& operation) {
  AddTexts(out, 7, operation["consumes"]);
  for (const Json& parameter : operation["parameters"].items()) {
    if (parameter["in"].text() == "query")
      AddNested(out, {8, 1, 2, 3}, parameter, AddQueryParameter);
  }
  AddExtensions(out, 13, operation);
}

void AddPath(Appender& out, const Json& path) {
  AddNested(out, {2}, path["get"], AddOperation);
  AddNested(out, {3}, path["put"], AddOperation);
  AddNested(out, {4}, path["post"], AddOperation);
  AddNested(out, {5}, path["delete"], AddOperation);
  AddNested(out, {8}, path["patch"], AddOperation);
}

void AddPaths(Appender& out, const Json& paths) {
  for (const Json::Member& member : paths.members()) AddNamed(out, 2, member, AddPath);
}

void AddInfo(Appender& out, const Json& info) {
  AddText(out, 1, info["title"]);
  AddText(out, 2, info["version"]);
}

}  // namespace

std::string ToGnostic(const Json& document) {
  return Encoded([&](Appender& out) {
    AddText(out, 1, document["swagger"]);
    AddNested(out, {2}, document["info"], AddInfo);
    AddNested(out, {8}, document["paths"], AddPaths);
    AddNested(out, {9}, document["definitions"], AddSchemas);
  });
}

}  // namespace muster::openapi
