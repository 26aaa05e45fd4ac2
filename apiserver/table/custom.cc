#include "apiserver/table/custom.h"

#include "apiserver/table/cells.h"
#include "store/codec/json_text.h"
#include "store/custom/custom_resource.h"

namespace muster {
namespace {

// A value that is not of the column's type is shown as null.
Json Cell(std::string_view type, const Json& value, WallTime now) {
  if (value.is_null()) return {};
  if (type == "string") return value.is_string() ? value : Json(ToText(value));
  if (type == "boolean") return value.is_bool() ? value : Json();
  if (type == "date") {
    if (!value.is_string()) return {};
    const std::optional<WallTime> time = ParseTime(value.text());
    return time ? FormatAge(now - *time) : "<invalid>";
  }
  if (type == "integer" && value.is_real()) return std::llrint(std::trunc(value.real()));
  return value.is_integer() || value.is_real() ? value : Json();
}

}  // namespace

Json CustomColumns(const Resource& resource) {
  Json::Array columns;
  const auto add = [&](const CustomFacts::Column& column) {
    columns.push_back(Json::Object({{"name", column.name},
                                    {"type", column.type},
                                    {"format", column.format},
                                    {"description", column.description},
                                    {"priority", column.priority}}));
  };
  add({"Name", "string", "name"});
  std::ranges::for_each(resource.custom->columns, add);
  return columns;
}

Json CustomCells(const Resource& resource, std::string_view object, WallTime now) {
  const Json tree = ToTree(*resource.type, object, resource.type_meta());
  Json::Array cells(1, tree["metadata"]["name"]);
  for (const CustomFacts::Column& column : resource.custom->columns)
    cells.push_back(column.path ? Cell(column.type, column.path->First(tree), now) : Json());
  return cells;
}

}  // namespace muster
