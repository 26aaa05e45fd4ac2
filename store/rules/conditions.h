// Reads and writes the `conditions` of any kind's status.
#pragma once

#include <string_view>

#include "store/value/entries.h"
#include "store/value/timestamp.h"

namespace muster {

struct Condition {
  std::string_view type;
  std::string_view status;
  std::string_view reason;
  std::string_view message;
};

// Returns nullptr if there is none of that type.
template <typename T>
const T* FindCondition(const Repeated<T>& conditions, std::string_view type) {
  return FindBy(conditions, &T::type, type);
}

template <typename T>
bool IsTrue(const Repeated<T>& conditions, std::string_view type) {
  const T* condition = FindCondition(conditions, type);
  return condition != nullptr && condition->status() == "True";
}

// Returns whether that changed anything. The transition time follows the status alone.
template <typename T>
bool SetCondition(Repeated<T>* conditions, const Condition& wanted, WallTime now) {
  const auto at = std::ranges::find(*conditions, wanted.type, &T::type);
  T& condition = at != conditions->end() ? *at : *conditions->Add();
  if (condition.status() == wanted.status && condition.reason() == wanted.reason &&
      condition.message() == wanted.message)
    return false;
  if (condition.status() != wanted.status) SetTime(condition.mutable_last_transition_time(), now);
  condition.set_type(std::string(wanted.type));
  condition.set_status(std::string(wanted.status));
  condition.set_reason(std::string(wanted.reason));
  condition.set_message(std::string(wanted.message));
  return true;
}

}  // namespace muster
