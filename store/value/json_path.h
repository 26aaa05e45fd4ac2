#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/value/json.h"

namespace muster {

// The part of JSONPath that printer columns use: `.a.b`, `['a']`, `[0]`, `[*]`, and filters such as
// `[?(@.type=="Ready")]`.
class JsonPath {
 public:
  // Returns nothing for any other syntax.
  static std::optional<JsonPath> Parse(std::string_view text);

  // Returns the first match, or null.
  const Json& First(const Json& root) const;

  // The keys of a path that consists of nothing else, or none.
  std::vector<std::string> Keys() const;

 private:
  struct Step {
    enum class Kind : uint8_t { kKey, kIndex, kAll, kFilter };

    Kind kind = Kind::kKey;
    std::string key;
    int64_t index = 0;
    std::vector<Step> operand;    // A filter's path within each item.
    std::optional<Json> literal;  // With none, the operand need only be there.
    bool is_negated = false;
  };

  static std::optional<Step> ParseBracket(std::string_view inside);
  static const Json* Follow(const std::vector<Step>& steps, size_t next, const Json& value);

  std::vector<Step> steps_;
};

}  // namespace muster
