#include "store/schema/schema.h"

#include <google/protobuf/descriptor.h>

#include <map>
#include <mutex>

#include "store/base/status.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/schema/proto/hints.pb.h"
#include "store/schema/proto/internal.pb.h"

namespace muster {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

static_assert(static_cast<int>(Form::kStruct) + JsonForm_MAX ==
                  static_cast<int>(Form::kSchemaOrList),
              "the message forms follow JsonForm");

Form ScalarForm(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_BOOL:
      return Form::kBool;
    case FieldDescriptor::TYPE_INT32:
      return Form::kInt32;
    case FieldDescriptor::TYPE_INT64:
      return Form::kInt64;
    case FieldDescriptor::TYPE_DOUBLE:
      return Form::kDouble;
    case FieldDescriptor::TYPE_BYTES:
      return Form::kBytes;
    default:
      Require(field.type() == FieldDescriptor::TYPE_STRING, "the codecs know every scalar type");
      return Form::kString;
  }
}

void ReadHints(const google::protobuf::FieldOptions& options, Field& field) {
  field.flatten = options.GetExtension(flatten);
  field.required = options.GetExtension(required);
  field.patch_strategy = options.GetExtension(patch);
  field.patch_merges = field.patch_strategy.starts_with("merge");
  field.merge_key = options.GetExtension(merge_key);
  const std::string& list = options.GetExtension(list_type);
  field.list_type = list == "map"   ? ListType::kMap
                    : list == "set" ? ListType::kSet
                                    : ListType::kAtomic;
  field.atomic = options.GetExtension(map_type) == "atomic";
  for (const auto key : Split(options.GetExtension(list_keys), ','))
    field.list_keys.emplace_back(key);
  if (options.HasExtension(key_defaults)) {
    field.key_defaults = ParseJson(options.GetExtension(key_defaults)).value();
  }
}

void IndexFields(Type& type) {
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const Field& field = type.fields[i];
    type.by_number.resize(std::max<size_t>(type.by_number.size(), field.number + 1), -1);
    type.by_number[field.number] = static_cast<int16_t>(i);
    if (field.keep) type.always_written |= uint64_t{1} << i;
  }
  for (const int16_t index : type.by_number) {
    if (index < 0) continue;
    const Field& field = type.fields[index];
    for (const Field* member : field.flatten ? field.type->members : std::vector{&field}) {
      type.member_index[member->name] = type.members.size();
      type.members.push_back(member);
    }
  }
  Require(type.members.size() <= Type::kMaxMembers, "a type's members fit a bit mask");
}

class Compiler {
 public:
  const Type& Compile(const Descriptor& descriptor) {
    const auto [at, is_new] = messages_.try_emplace(&descriptor);
    Type& type = at->second;
    if (!is_new) return type;  // Perhaps unfinished, since types can refer to themselves.
    type.form = static_cast<Form>(static_cast<int>(Form::kStruct) +
                                  descriptor.options().GetExtension(form));
    type.typed = descriptor.options().GetExtension(typed);
    type.name = descriptor.name();
    type.descriptor = &descriptor;
    if (&descriptor == internal::CustomObject::descriptor())
      type.open_field = internal::CustomObject::kContentFieldNumber;
    for (int i = 0; i < descriptor.field_count(); ++i) {
      if (type.open_field != 0 &&
          descriptor.field(i)->number() >= static_cast<int>(type.open_field))
        break;
      type.fields.push_back(CompileField(*descriptor.field(i)));
    }
    IndexFields(type);
    return type;
  }

 private:
  const Type& ValueType(const FieldDescriptor& field) {
    if (field.message_type() != nullptr) return Compile(*field.message_type());
    Type& scalar = scalars_[ScalarForm(field)];
    if (scalar.name.empty()) scalar = {.form = ScalarForm(field), .name = field.type_name()};
    return scalar;
  }

  Field CompileField(const FieldDescriptor& descriptor) {
    const bool is_map = descriptor.options().GetExtension(map);
    Field field;
    field.type = &ValueType(is_map ? *descriptor.message_type()->field(1) : descriptor);
    field.number = descriptor.number();
    if (descriptor.is_repeated()) field.shape = is_map ? Field::Shape::kMap : Field::Shape::kList;
    field.optional = descriptor.has_optional_keyword();
    const bool is_value_message =
        field.type->is_message() && !field.optional && !descriptor.is_repeated();
    field.keep = descriptor.options().GetExtension(keep) || is_value_message;
    field.name = descriptor.json_name();
    field.json_key = Concat("\"", field.name, "\":");
    ReadHints(descriptor.options(), field);
    return field;
  }

  std::map<const Descriptor*, Type> messages_;
  std::map<Form, Type> scalars_;
};

}  // namespace

const Field* Type::Find(std::string_view member) const {
  const auto at = member_index.find(member);
  return at != member_index.end() ? members[at->second] : nullptr;
}

const Type& TypeOf(const Descriptor& descriptor) {
  static std::mutex mutex;
  static Compiler compiler;
  const std::scoped_lock lock(mutex);
  return compiler.Compile(descriptor);
}

}  // namespace muster
