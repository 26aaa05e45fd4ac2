#include "apiserver/table/table.h"

#include "apiserver/table/cells.h"
#include "apiserver/table/custom.h"

namespace muster {
namespace {

// A second version of a kind is printed as the stored one.
const Printer& PrinterOf(const Resource& resource) {
  static const std::vector<Printer> kPrinters = [] {
    std::vector<Printer> all;
    for (const auto group : {WorkloadPrinters, ClusterPrinters, NetworkPrinters, StoragePrinters,
                             PolicyPrinters, ExtensionPrinters})
      std::ranges::move(group(), std::back_inserter(all));
    return all;
  }();
  const Type* stored_type = resource.traits().stored_type;
  const auto at = std::ranges::find(kPrinters, stored_type != nullptr ? stored_type : resource.type,
                                    &Printer::type);
  static const Printer kPlain{
      nullptr, "Name,@Created At", [](std::string_view object, WallTime /*now*/) -> Cells {
        const auto metadata = Parse<metav1::ObjectMeta>(MetadataView(object).bytes());
        return {metadata.name(), FormatSeconds(TimeOf(metadata.creation_timestamp()))};
      }};
  return at != kPrinters.end() ? *at : kPlain;
}

}  // namespace

Json TableColumns(const Resource& resource) {
  if (resource.custom != nullptr) return CustomColumns(resource);
  Json::Array columns;
  for (std::string_view name : Split(PrinterOf(resource).columns, ',')) {
    const std::string_view type = ConsumePrefix(name, "#")   ? "integer"
                                  : ConsumePrefix(name, "?") ? "boolean"
                                  : ConsumePrefix(name, "@") ? "date"
                                                             : "string";
    const bool is_wide = name.ends_with('*');
    if (is_wide) name.remove_suffix(1);
    columns.push_back(Json::Object({{"name", name},
                                    {"type", type},
                                    {"format", name == "Name" ? "name" : ""},
                                    {"description", ""},
                                    {"priority", is_wide ? 1 : 0}}));
  }
  return columns;
}

Json TableCells(const Resource& resource, std::string_view object, WallTime now) {
  if (resource.custom != nullptr) return CustomCells(resource, object, now);
  const Printer& printer = PrinterOf(resource);
  const bool is_view = printer.type != nullptr && printer.type != resource.type;
  // They are half of most objects, and in no column.
  const std::string lean = WithInnerField(object, MetadataView::kField,
                                          metav1::ObjectMeta::kManagedFieldsFieldNumber, "");
  return printer.cells(is_view ? resource.traits().to_stored(lean) : lean, now);
}

}  // namespace muster
