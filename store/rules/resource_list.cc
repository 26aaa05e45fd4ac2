#include "store/rules/resource_list.h"

#include "store/base/text.h"

namespace muster {

Quantity AmountOf(const ResourceList& list, std::string_view name) {
  const util::Quantity* amount = Lookup(list, name);
  return amount != nullptr ? Quantity::Of(amount->text()) : Quantity();
}

bool IsExtendedResource(std::string_view name) {
  return Has(name, "/") && !Has(name, "kubernetes.io/") && !name.starts_with("requests.");
}

void RoundUpToMillis(ResourceList& list) {
  for (util::QuantityEntry& entry : list) {
    const Quantity amount = Quantity::Of(entry.value().text());
    if (const Quantity rounded = amount.RoundedUpToMillis(); rounded != amount)
      entry.mutable_value()->set_text(rounded.ToString());
  }
}

void FillMissing(ResourceList& list, const ResourceList& defaults) {
  const int known = list.size();
  int at = 0;
  for (const util::QuantityEntry& entry : defaults) {
    while (at < known && list[at].key() < entry.key()) ++at;
    if (at == known || list[at].key() != entry.key()) *list.Add() = entry;
  }
  std::ranges::sort(list.pointer_begin(), list.pointer_end(), {}, &util::QuantityEntry::key);
}

void ValidateAmount(const util::QuantityEntry& entry, const Path& at) {
  const std::string& text = entry.value().text();
  const Quantity amount = Quantity::Of(text);
  if (amount.sign() < 0) at.Invalid(text, "must be greater than or equal to 0");
  if (!amount.is_whole() && (entry.key() == "pods" || IsExtendedResource(entry.key())))
    at.Invalid(text, "must be an integer");
}

}  // namespace muster
