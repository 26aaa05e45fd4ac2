#include "store/value/go_pattern.h"

#include <string>

namespace muster {

std::shared_ptr<const RE2> CompileGoPattern(std::string_view text) {
  // Go has a second spelling of named groups, which this RE2 lacks.
  static const RE2 kNamedGroup(R"(((?:^|[^\\])\(\?)(<\w+>))");
  std::string spelt(text);
  RE2::GlobalReplace(&spelt, kNamedGroup, R"(\1P\2)");
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(16 << 20);  // Enough for `[\p{L}\p{N}]{1,256}`, which real schemas have.
  return std::make_shared<const RE2>(spelt, options);
}

}  // namespace muster
