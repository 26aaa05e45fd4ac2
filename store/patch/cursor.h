#pragma once

#include <string_view>

#include "store/schema/schema.h"

namespace muster {

// The place in the schema that belongs to a place in a tree. Beyond the schema, objects are
// granular and lists atomic.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(const Type& type) : type_(type.layout != nullptr ? type.layout : &type) {}

  Cursor Member(std::string_view key) const {
    if (is_map()) return Item();
    const Field* field = is_struct() ? type_->Find(key) : nullptr;
    return field != nullptr ? Cursor(*field, field->shape == Field::Shape::kSingle) : Cursor();
  }

  Cursor Item() const { return field_ != nullptr ? Cursor(*field_, true) : Cursor(); }

  bool is_struct() const { return type_ != nullptr && type_->form == Form::kStruct; }
  bool is_map() const {
    return type_ == nullptr && field_ != nullptr && field_->shape == Field::Shape::kMap;
  }

  // The field, if this is a list as a whole.
  const Field* list() const {
    return type_ == nullptr && field_ != nullptr && field_->shape == Field::Shape::kList ? field_
                                                                                         : nullptr;
  }

  // Whether an object here is owned and applied as a whole.
  bool is_atomic_object() const {
    return (field_ != nullptr && field_->atomic) || (type_ != nullptr && !is_struct());
  }

  bool is_replaced_by_patch() const {
    return field_ != nullptr && field_->patch_strategy == "replace";
  }

 private:
  Cursor(const Field& field, bool is_one_value)
      : field_(&field), type_(is_one_value ? field.type : nullptr) {}

  const Field* field_ = nullptr;
  const Type* type_ = nullptr;  // Null at a list or a map as a whole.
};

}  // namespace muster
