#pragma once

#include "store/extend/attempt.h"

namespace muster {

// The expressions of one ValidatingAdmissionPolicy, compiled. Thread-safe.
class PolicyProgram {
 public:
  struct Violation {
    std::string message;
    std::string reason;
    bool is_error = false;       // The policy could not tell.
    bool always_denies = false;  // Whatever the binding's actions.
  };

  // Reports at `at` what is wrong with them. Such an expression then fails.
  PolicyProgram(admission::ValidatingAdmissionPolicySpec spec, const Path& at);

  const admission::ValidatingAdmissionPolicySpec& spec() const { return spec_; }

  // `values` are those of AdmissionAttempt.
  std::vector<Violation> Judge(std::vector<cel::Value> values, const Json& home,
                               const Json& params) const;

 private:
  struct Check {
    absl::StatusOr<cel::Program> program;
    std::optional<cel::Program> message;
  };
  class LazyVariables;

  std::vector<cel::Variable> Declare();
  void CompileVariables(std::span<const cel::Variable> declared, const Path& at);

  const admission::ValidatingAdmissionPolicySpec spec_;
  // Of those that have been compiled, so that each knows only those before it.
  std::vector<absl::StatusOr<cel::Program>> variables_;
  std::optional<MatchConditions> conditions_;
  std::vector<Check> checks_;
  std::vector<absl::StatusOr<cel::Program>> annotations_;
};

}  // namespace muster
