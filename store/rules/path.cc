#include "store/rules/path.h"

#include "store/base/text.h"

namespace muster {

void Path::Required(std::string_view detail) const {
  Report("FieldValueRequired", "Required value", detail);
}

void Path::Invalid(std::string_view value, std::string_view detail) const {
  Report("FieldValueInvalid", Concat("Invalid value: ", Quoted(value)), detail);
}

void Path::Invalid(int64_t value, std::string_view detail) const {
  Report("FieldValueInvalid", fmt::format("Invalid value: {}", value), detail);
}

void Path::Invalid(std::string_view detail) const {
  Report("FieldValueInvalid", "Invalid value", detail);
}

void Path::Forbidden(std::string_view detail) const {
  Report("FieldValueForbidden", "Forbidden", detail);
}

void Path::Duplicate(std::string_view value) const {
  Report("FieldValueDuplicate", "Duplicate value", Quoted(value));
}

void Path::NotFound(std::string_view value) const {
  Report("FieldValueNotFound", "Not found", Quoted(value));
}

void Path::NotSupported(std::string_view value, Choices choices) const {
  Report("FieldValueNotSupported", Concat("Unsupported value: ", Quoted(value)),
         Concat("supported values: \"", Join(choices, "\", \""), "\""));
}

void Path::TooLong(size_t limit_bytes) const {
  Report("FieldValueTooLong", "Too long",
         fmt::format("may not be more than {} bytes", limit_bytes));
}

bool Path::Present(std::string_view value) const {
  if (value.empty()) Required();
  return !value.empty();
}

bool Path::Matches(NameCheck check, std::string_view value) const {
  const std::string_view problem = check(value);
  if (!problem.empty()) Invalid(value, problem);
  return problem.empty();
}

bool Path::OneOf(std::string_view value, Choices choices) const {
  if (IsOneOf(value, choices)) return true;
  NotSupported(value, choices);
  return false;
}

bool Path::AtLeast(int64_t value, int64_t least) const {
  if (value < least) Invalid(value, fmt::format("must be greater than or equal to {}", least));
  return value >= least;
}

bool Path::Between(int64_t value, int64_t least, int64_t most) const {
  if (value >= least && value <= most) return true;
  Invalid(value, fmt::format("must be between {} and {}, inclusive", least, most));
  return false;
}

bool Path::FewEnough(int64_t count, int64_t most) const {
  if (count <= most) return true;
  Report("FieldValueTooMany", fmt::format("Too many: {}", count),
         fmt::format("must have at most {} items", most));
  return false;
}

bool Path::Immutable(bool is_unchanged) const {
  if (!is_unchanged) Invalid("field is immutable");
  return is_unchanged;
}

std::string Path::ToString() const {
  if (parent_ == nullptr) return "";
  const std::string above = parent_->ToString();
  if (index_ == kMember) return Concat(above, above.empty() ? "" : ".", name_);
  return index_ == kKey ? Concat(above, "[", name_, "]") : fmt::format("{}[{}]", above, index_);
}

void Path::Report(std::string_view reason, std::string_view summary,
                  std::string_view detail) const {
  constexpr size_t kMaxCauses = 200;  // Or a large body could earn a far larger reply.
  if (causes_.size() >= kMaxCauses) return;
  causes_.push_back(
      {std::string(reason), Concat(summary, detail.empty() ? "" : ": ", detail),
       parent_ != nullptr ? ToString() : "<nil>"});  // As Kubernetes names the whole object.
}

}  // namespace muster
