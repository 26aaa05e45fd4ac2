#pragma once

#include <array>

#include "store/cel/program.h"
#include "store/extend/session.h"
#include "store/schema/proto/admissionregistration_v1.pb.h"
#include "store/value/entries.h"

namespace muster {

namespace admission = admissionregistrationv1;

// A write as webhooks and policies see it. Not thread-safe.
class AdmissionAttempt {
 public:
  // The same in one version of its resource. Its values point into it.
  struct Form {
    const Resource* resource = nullptr;
    Json object;
    Json old;
    Json request;  // An AdmissionRequest without the objects and the uid.
  };

  // The variables of match conditions, and the first of a policy's.
  static std::vector<cel::Variable> Variables();

  // The objects are encoded as the request's type, and empty if there is none.
  AdmissionAttempt(const ExtensionSession& session, std::string_view operation, std::string object,
                   std::string old);

  const ExtensionSession& session() const { return session_; }
  const std::string& object() const { return object_; }
  std::string_view name() const;

  // Returns the version of the resource in which a rule names the write, or nullptr.
  const Resource* Match(const admission::RuleWithOperations& rule, std::string_view match_policy);
  bool IsSelected(const metav1::LabelSelector& namespaces,
                  const metav1::LabelSelector& objects) const;

  absl::StatusOr<const Form*> As(const Resource& resource);
  std::vector<cel::Value> ValuesOf(const Form& form) const;

  // Takes the object as a webhook has changed it in that form.
  absl::Status Replace(const Form& form, const Json& object);

 private:
  std::string_view subresource() const;
  bool Names(const admission::Rule& rule, const Resource& resource) const;
  Json Describe(const Resource& resource) const;

  const ExtensionSession& session_;
  const Request& request_;
  const std::string_view operation_;
  std::string object_;
  const std::string old_;
  std::optional<std::vector<ResourcePtr>> equivalents_;
  std::vector<std::unique_ptr<Form>> forms_;
  std::shared_ptr<const User> user_;
};

// Match conditions, compiled.
class MatchConditions {
 public:
  // Reports at `at` what is wrong with them. Such a condition then fails.
  MatchConditions(const Repeated<admission::MatchCondition>& written,
                  std::span<const cel::Variable> variables, const Path& at);

  // One that is false outweighs any that fails.
  absl::StatusOr<bool> Hold(std::span<const cel::Value> values) const;

 private:
  std::vector<absl::StatusOr<cel::Program>> programs_;
};

// Compiles one expression of a policy or a webhook, and reports at `at` what is wrong with it.
absl::StatusOr<cel::Program> CompileReporting(std::string_view text,
                                              std::span<const cel::Variable> variables,
                                              std::initializer_list<std::string_view> results,
                                              const Path& at);

// Returns its value, or an error also if it did not compile.
cel::Value RunIfCompiled(const absl::StatusOr<cel::Program>& program,
                         std::span<const cel::Value> values, cel::Meter& budget);

}  // namespace muster
