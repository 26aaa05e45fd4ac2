#include "store/patch/unpacked.h"

#include <utility>

namespace muster {

Unpacked::Members& Unpacked::members() {
  if (value_.members().empty()) return members_;
  for (auto& [key, value] : std::exchange(value_, Json::Object()).TakeMembers())
    members_.emplace_hint(members_.end(), std::move(key),
                          std::make_unique<Unpacked>(std::move(value)));
  return members_;
}

Unpacked::Items& Unpacked::items() {
  if (value_.items().empty()) return items_;
  for (Json& item : std::exchange(value_.mutable_items(), {}))
    items_.push_back(std::make_unique<Unpacked>(std::move(item)));
  return items_;
}

Json& Unpacked::Pack() {
  for (const auto& item : std::exchange(items_, {}))
    value_.mutable_items().push_back(std::move(item->Pack()));
  for (const auto& [key, member] : std::exchange(members_, {}))
    value_.Slot(key) = std::move(member->Pack());
  return value_;
}

}  // namespace muster
