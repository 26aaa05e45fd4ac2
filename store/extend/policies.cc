#include "store/extend/policies.h"

#include "store/codec/protobuf.h"
#include "store/extend/policy_program.h"
#include "store/state/compiled.h"
#include "store/state/index.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using admission::ValidatingAdmissionPolicy;
using Binding = admission::ValidatingAdmissionPolicyBinding;
using Violation = PolicyProgram::Violation;

// Returns the version in which it matches, or nullptr. No rules at all match everything.
const Resource* Match(const admission::MatchResources& match, AdmissionAttempt& attempt) {
  const auto find =
      [&](const Repeated<admission::NamedRuleWithOperations>& rules) -> const Resource* {
    for (const std::string_view policy :
         {std::string_view("Exact"), std::string_view(match.match_policy())}) {
      for (const admission::NamedRuleWithOperations& rule : rules) {
        const Resource* version = attempt.Match(rule.rule(), policy);
        if (version != nullptr &&
            (rule.resource_names().empty() || Contains(rule.resource_names(), attempt.name())))
          return version;
      }
    }
    return nullptr;
  };
  const Resource* version = match.resource_rules().empty()
                                ? attempt.session().request.resource.get()
                                : find(match.resource_rules());
  return version != nullptr && find(match.exclude_resource_rules()) == nullptr &&
                 attempt.IsSelected(match.namespace_selector(), match.object_selector())
             ? version
             : nullptr;
}

// One for each evaluation; it is null if the policy or the binding has none.
absl::StatusOr<std::vector<Json>> FindParams(const admission::ValidatingAdmissionPolicySpec& policy,
                                             const Binding& binding,
                                             const ExtensionSession& session) {
  if (!policy.has_param_kind()) return std::vector<Json>(1);
  const admission::ParamKind& kind = policy.param_kind();
  const admission::ParamRef& wanted = binding.spec().param_ref();
  const ResourcePtr resource = FindKind(session.context.state(), kind.api_version(), kind.kind());
  if (resource == nullptr || resource->is_internal)
    return Failure("failed to find resource referenced by paramKind: '{}, Kind={}'",
                   kind.api_version(), kind.kind());
  if (!binding.spec().has_param_ref()) return std::vector<Json>(1);
  const std::string_view home = !resource->is_namespaced ? ""
                                : wanted.namespace_().empty()
                                    ? std::string_view(session.request.namespace_name)
                                    : wanted.namespace_();
  if (resource->is_namespaced ? home.empty() : !wanted.namespace_().empty())
    return Failure(
        "paramRef.namespace does not suit the scope of the paramKind or of the resource");
  const Selector selector(wanted.selector());
  std::vector<Json> params;
  for (const ObjectPtr& each :
       wanted.has_selector()
           ? session.context.List(resource->Prefix(home))
           : std::vector{session.context.Get({resource->storage_name, home, wanted.name()})}) {
    if (each != nullptr &&
        selector.MatchesWith([&](std::string_view key) { return each->metadata().Label(key); }))
      params.push_back(ToTree(*resource->type, resource->Show(*each), resource->type_meta()));
  }
  if (params.empty() && wanted.parameter_not_found_action() == "Deny")
    return Failure("no params found for policy binding with `Deny` parameterNotFoundAction");
  return params;
}

Json NamespaceOf(const ExtensionSession& session) {
  if (!session.request.resource->is_namespaced) return {};
  const ObjectPtr& home = session.context.Get({kNamespaces, "", session.request.namespace_name});
  return home != nullptr ? ToTree(*ResourceOf(*home)->type, home->Versioned()) : Json();
}

absl::Status Denial(const AdmissionAttempt& attempt, const Binding& binding,
                    const Violation& violation) {
  const std::string message =
      fmt::format("ValidatingAdmissionPolicy '{}' with binding '{}' denied request: {}",
                  binding.spec().policy_name(), binding.metadata().name(), violation.message);
  const std::string_view reason =
      violation.reason.empty() ? "Invalid" : std::string_view(violation.reason);
  const int code = reason == "Forbidden" ? 403 : reason == "Invalid" ? 422 : 413;
  const Subject subject = attempt.session().request.resource->About(attempt.name());
  return ApiError(code, reason, MessageOf(Forbidden(subject, message)), subject,
                  {{.message = message}});
}

absl::Status Apply(const PolicyProgram& policy, const Binding& binding, AdmissionAttempt& attempt) {
  const ExtensionSession& session = attempt.session();
  const Resource* version = Match(policy.spec().match_constraints(), attempt);
  if (version == nullptr || Match(binding.spec().match_resources(), attempt) == nullptr)
    return absl::OkStatus();
  const bool may_fail = policy.spec().failure_policy() == "Ignore";
  const absl::StatusOr<std::vector<Json>> params = FindParams(policy.spec(), binding, session);
  if (!params.ok()) {
    return may_fail ? absl::OkStatus()
                    : Denial(attempt, binding,
                             {Concat("failed to configure binding: ", MessageOf(params.status()))});
  }
  ASSIGN_OR_RETURN(const AdmissionAttempt::Form* form, attempt.As(*version));
  const Json home = NamespaceOf(session);
  for (const Json& param : *params) {
    for (const Violation& violation : policy.Judge(attempt.ValuesOf(*form), home, param)) {
      if (violation.is_error && may_fail) continue;
      if (violation.always_denies || Contains(binding.spec().validation_actions(), "Deny"))
        return Denial(attempt, binding, violation);
      if (!Contains(binding.spec().validation_actions(), "Warn")) continue;
      session.context.Warn(
          fmt::format("Validation failed for ValidatingAdmissionPolicy '{}' with binding '{}': {}",
                      binding.spec().policy_name(), binding.metadata().name(), violation.message));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyPolicies(AdmissionAttempt& attempt) {
  const State& state = attempt.session().context.state();
  for (const ObjectPtr& stored : state.List(Concat(kPolicyBindings, "/"))) {
    const auto binding = CompiledFrom<Binding>(
        stored, [&] { return std::make_shared<Binding>(Parse<Binding>(stored->bytes)); });
    const ObjectPtr& named =
        state.Find(KeyOf<ValidatingAdmissionPolicy>("", binding->spec().policy_name()).ToString());
    if (named == nullptr) continue;
    const auto policy = CompiledFrom<PolicyProgram>(named, [&] {
      std::vector<Cause> ignored;
      return std::make_shared<PolicyProgram>(Parse<ValidatingAdmissionPolicy>(named->bytes).spec(),
                                             Path(ignored));
    });
    RETURN_IF_ERROR(Apply(*policy, *binding, attempt));
  }
  return absl::OkStatus();
}

}  // namespace muster
