// The run-time description of the API's types, from which the codecs, the patches and field
// ownership are driven. Everything here is immutable and lives as long as the process.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/value/json.h"

namespace google::protobuf {
class Descriptor;
}

namespace muster {

// How a value is written in JSON.
enum class Form : uint8_t {
  // Scalars.
  kBool,
  kInt32,
  kInt64,
  kDouble,
  kString,
  kBytes,
  // Messages.
  kStruct,
  kQuantity,
  kTime,
  kMicroTime,
  kDuration,
  kIntOrString,
  kRawJson,
  kStringList,
  kSchemaOrBool,
  kSchemaOrList,
};

// Who can own which part of a list: all of it, each value, or each item by its keys.
enum class ListType : uint8_t { kAtomic, kSet, kMap };

struct Type;

struct Field {
  enum class Shape : uint8_t { kSingle, kList, kMap };

  const Type* type = nullptr;  // Of the value, or of each item.
  uint32_t number = 0;
  Shape shape = Shape::kSingle;
  bool optional = false;  // Absence differs from zero.
  bool keep = false;      // JSON writes the field even when it is absent.
  bool flatten = false;   // JSON merges its members into the parent.
  bool required = false;
  std::string name;
  std::string json_key;  // The name in quotes, and a colon.

  bool patch_merges = false;  // A strategic patch merges this list, by `merge_key` if it has one.
  std::string patch_strategy;
  std::string merge_key;

  ListType list_type = ListType::kAtomic;
  bool atomic = false;  // The map or struct, or each item, is owned as a whole.
  std::vector<std::string> list_keys;
  Json key_defaults;
};

struct Type {
  static constexpr size_t kMaxMembers = 64;  // So that a bit mask can say which are present.

  bool is_message() const { return form >= Form::kStruct; }

  // Returns the field that JSON calls `member`, looking into flattened fields too, or nullptr.
  const Field* Find(std::string_view member) const;

  // Returns the position in `fields` of the field with that number, or -1.
  int IndexOf(uint32_t number) const { return number < by_number.size() ? by_number[number] : -1; }

  Form form = Form::kStruct;
  bool typed = false;  // JSON may carry `kind` and `apiVersion`.
  std::string name;
  const google::protobuf::Descriptor* descriptor = nullptr;

  std::vector<Field> fields;  // In the order of JSON.
  std::vector<int16_t> by_number;
  uint64_t always_written = 0;  // A bit for each of `fields` that JSON never leaves out.

  // The keys of the JSON object: `fields` by number, each flattened one replaced by its members.
  std::vector<const Field*> members;
  absl::flat_hash_map<std::string_view, uint32_t> member_index;

  // For a custom resource: the field whose bytes are a JSON object of all other members, and the
  // type that says how those are owned.
  uint32_t open_field = 0;
  const Type* layout = nullptr;
};

// Compiles the type of a generated message on first use. Thread-safe.
const Type& TypeOf(const google::protobuf::Descriptor& descriptor);

template <typename Message>
const Type& TypeOf() {
  static const Type& type = TypeOf(*Message::descriptor());
  return type;
}

}  // namespace muster
