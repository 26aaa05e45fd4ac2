#pragma once

#include "store/cel/program.h"
#include "store/custom/structure.h"

namespace muster {

// The `x-kubernetes-validations` of a schema and all within it, compiled. Thread-safe.
class RuleTree {
 public:
  // `schema` must outlive this object. What is wrong with its rules is reported at `at`, and such a
  // rule then refuses every value.
  RuleTree(const SchemaProps& schema, bool is_root, const Path& at)
      : RuleTree(schema, is_root, true, at) {}

  bool empty() const { return rules_.empty() && branches_.empty(); }

  // Passes over the ratcheted rules: those that do not look back, on a part that is as it was.
  void Check(const Json& value, const Json* old, const Path& at) const;

  // Runs those. One that cannot be evaluated is reported at `at`; one that fails is only returned.
  std::vector<Cause> CheckRatcheted(const Json& value, const Json& old, const Path& at) const;

 private:
  struct Step {
    std::string name;
    bool is_key = false;  // Of a map.
  };

  struct Rule {
    const apiextensionsv1::ValidationRule* written = nullptr;
    absl::StatusOr<cel::Program> program;
    std::optional<cel::Program> message;
    std::vector<Step> field_path;
  };

  struct Walk {
    cel::Meter budget;
    const Json* root;
    std::vector<Cause>* excused;  // If it is the walk for ratcheted rules.
  };

  struct Branch {
    std::string_view property;  // Unless the schema is a list's or a map's.
    std::shared_ptr<const RuleTree> tree;
  };

  // `has_history` is whether a value here can be told from its neighbours in an older version.
  RuleTree(const SchemaProps& schema, bool is_root, bool has_history, const Path& at);

  void AddRule(const apiextensionsv1::ValidationRule& written, const cel::TypePtr& type,
               bool has_history, const Path& at);
  void AddBranch(std::string_view property, const SchemaProps& schema, bool has_history,
                 const Path& at);
  std::optional<std::vector<Step>> ParseFieldPath(std::string_view text) const;

  void Visit(const Json& value, const Json* old, bool is_unchanged, Walk& walk,
             const Path& at) const;
  void Apply(const Rule& rule, const cel::Value& self, const Json* old, Walk& walk,
             const Path& at) const;
  void Refuse(const Rule& rule, std::span<const Step> steps, std::string_view message,
              const Path& at) const;

  const SchemaProps& schema_;
  std::vector<Rule> rules_;
  std::vector<Branch> branches_;
  bool looks_back_ = false;  // A rule here or within reads `oldSelf`.
};

}  // namespace muster
