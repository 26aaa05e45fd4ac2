#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

// Finds the JSON objects in text that arrives in pieces, whether each has one line or many.
// It holds one object at a time. Every error names the line on which its object starts.
class DocumentStream {
 public:
  using Visitor = absl::FunctionRef<absl::Status(Json)>;

  absl::Status Feed(std::string_view piece, Visitor visit);

  // Fails if the text has ended within an object.
  absl::Status Finish() const;

 private:
  absl::Status Begin(char first);
  absl::Status AtStart(const absl::Status& error) const;

  std::string document_;
  int64_t line_ = 1;
  int64_t first_line_ = 1;
  int64_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace muster
