#pragma once

#include "store/codec/wire.h"

namespace muster {

// Returns every item of a repeated field, with the tags: a message that holds nothing else.
inline std::string_view AllOfField(std::string_view message, uint32_t number) {
  std::string_view run;
  for (const WireField& field : WireFields(message)) {
    if (field.number > number) break;
    if (field.number == number)
      run = {(run.empty() ? field.whole : run).begin(), field.whole.end()};
  }
  return run;
}

}  // namespace muster
