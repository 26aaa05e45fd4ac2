#pragma once

#include "store/schema/schema.h"
#include "support.h"

namespace muster {

// Makes documents that fit a type, with values that JSON writes back as they are.
class Generator {
 public:
  // With `words`, strings are mostly those, and objects are fuller.
  explicit Generator(int seed, Json::Array words = {}) : random_(seed), words_(std::move(words)) {}

  Json Value(const Type& type, int depth = 0) {
    switch (type.form) {
      case Form::kBool:
        return true;
      case Form::kInt32:
        return Pick({1, -1, 300, std::numeric_limits<int32_t>::min()});
      case Form::kInt64:
        return Pick({1, -1, std::numeric_limits<int64_t>::max()});
      case Form::kDouble:
        return Pick({0.5, -1e100});
      case Form::kString:
        if (!words_.empty() && random_.Below(8) > 0) return Pick(words_);
        return Pick({"a", "<é\u2028\"\\\n\x01>", "yes", "0644", " ~", std::string(200, 'x')});
      case Form::kBytes:
        return Pick({"AAH/", "YQ=="});
      case Form::kQuantity:
        return Pick({"1", "1500m", "2Gi", "-3", "7Ei"});
      case Form::kTime:
        return Pick({"1970-01-01T00:00:00Z", "1969-12-31T23:59:59Z", "2020-02-29T03:04:05Z"});
      case Form::kMicroTime:
        return "2020-01-02T03:04:05.000006Z";
      case Form::kDuration:
        return Pick({"500ms", "15s", "1m0.5s", "1h0m0s"});
      case Form::kIntOrString:
        return Pick({0, -7, "", "25%"});
      case Form::kRawJson:
        return Pick({Yaml("{a: [1, null, 2.5]}"), "text"});
      case Form::kStringList:
        return Json::Array{"a", ""};
      case Form::kSchemaOrBool:
        return Pick({true, false, Yaml("{type: string}")});
      case Form::kSchemaOrList:
        return random_.Below(2) == 0 ? Yaml("{type: string}")
                                     : Json::Array(1, Value(*type.fields[1].type, depth + 1));
      case Form::kStruct:
        break;
    }
    Json object = Json::Object();
    for (const Field* field : type.members) {
      if (depth > (words_.empty() ? 5 : 9) || random_.Below(words_.empty() ? depth + 2 : 2) > 0)
        continue;
      Json value = Value(*field->type, depth + 1);
      object.Slot(field->name) =
          field->shape == Field::Shape::kList ? Json::Array(2, value)
          : field->shape == Field::Shape::kMap
              ? Json::Object({{words_.empty() ? "z" : Pick(words_).text(), value}, {"", value}})
              : value;
    }
    return object;
  }

 private:
  Json Pick(const Json::Array& choices) { return choices[random_.Below(choices.size())]; }

  Random random_;
  Json::Array words_;
};

// Whether `whole` has all that `part` has. It may have more: the fields that are always written.
inline bool Covers(const Json& whole, const Json& part) {
  if (part.is_array()) return std::ranges::equal(whole.items(), part.items(), Covers);
  if (!part.is_object()) return whole == part;
  return std::ranges::all_of(part.members(), [&](const Json::Member& member) {
    return Covers(whole[member.key], member.value);
  });
}

}  // namespace muster
