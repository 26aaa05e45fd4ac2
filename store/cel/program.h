#pragma once

#include "store/base/status.h"
#include "store/cel/library.h"

namespace muster::cel {

struct Node;

struct Variable {
  std::string name;  // It may have one dot.
  TypePtr type;
};

// An expression that has been parsed and checked. Thread-safe.
class Program {
 public:
  // What one run may cost: a million steps.
  static constexpr int64_t kMostCost = 1'000'000 * Meter::kStep;

  // `library` must outlive the result. The error names what is unknown or of the wrong type.
  static absl::StatusOr<Program> Compile(std::string_view text, const Library& library,
                                         std::span<const Variable> variables);

  const TypePtr& type() const;
  bool Reads(size_t variable) const { return is_read_[variable]; }

  // `values` are those of the variables. The cost is charged to `budget`, which many runs may
  // share. The result may point into the program and the values.
  Value Run(std::span<const Value> values, Meter& budget) const;

 private:
  std::shared_ptr<const Node> root_;
  std::vector<bool> is_read_;
  size_t slots_ = 0;
};

}  // namespace muster::cel
