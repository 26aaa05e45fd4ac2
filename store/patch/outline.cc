#include "store/patch/outline.h"

#include <span>

#include "store/base/text.h"
#include "store/codec/wire.h"

namespace muster {
namespace {

using Keys = std::span<const std::string>;

// Whether JSON shows such a value as zero only if the wire does.
bool IsPlain(Form form) {
  return form <= Form::kInt64 || form == Form::kString || form == Form::kBytes ||
         form == Form::kTime || form == Form::kMicroTime;
}

void AddStruct(Appender& out, const Type& type, std::string_view bytes, Keys keys);

void AddField(Appender& out, const Field& field, const WireField& value, Keys keys) {
  if (field.list_type == ListType::kSet || Contains(keys, field.name)) return out.Add(value.whole);
  if (field.shape == Field::Shape::kMap) {
    AddMessageField(out, value.number, [&] {
      AddBytesField(out, 1, BytesAt(value.bytes, {1}));
      if (field.type->form == Form::kStruct)
        AddStruct(out, *field.type, BytesAt(value.bytes, {2}), {});
    });
  } else if (field.type->form == Form::kStruct) {
    AddMessageField(out, value.number, [&] {
      AddStruct(out, *field.type, value.bytes, field.flatten ? keys : Keys(field.list_keys));
    });
  } else if (IsPlain(field.type->form)) {
    AddIntegerField(out, value.number, value.integer != 0 || !value.bytes.empty() ? 1 : 0);
  } else {
    out.Add(value.whole);
  }
}

void AddStruct(Appender& out, const Type& type, std::string_view bytes, Keys keys) {
  for (const WireField& value : WireFields(bytes)) {
    const int index = type.IndexOf(value.number);
    index >= 0 ? AddField(out, type.fields[index], value, keys) : out.Add(value.whole);
  }
}

}  // namespace

void AddOutline(Appender& out, const Type& type, std::string_view object) {
  AddStruct(out, type, object, {});
}

}  // namespace muster
