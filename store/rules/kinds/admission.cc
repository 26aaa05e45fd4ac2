// Webhook configurations, admission policies and their bindings.
#include "store/access/access.h"
#include "store/codec/protobuf.h"
#include "store/extend/policy_program.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/webhook_client.h"
#include "store/rules/metadata.h"

namespace muster {
namespace {

using admission::ValidatingAdmissionPolicy;
using Binding = admission::ValidatingAdmissionPolicyBinding;

void DefaultRule(admission::RuleWithOperations& rule) {
  if (!rule.rule().has_scope()) rule.mutable_rule()->set_scope("*");
}

// `T` is a webhook or a MatchResources.
template <typename T>
void DefaultSelection(T& match) {
  if (!match.has_match_policy()) match.set_match_policy("Equivalent");
  match.mutable_namespace_selector();
  match.mutable_object_selector();
}

template <typename T>
void ValidateSelection(const T& match, const Path& at) {
  at["matchPolicy"].OneOf(match.match_policy(), {"Equivalent", "Exact"});
  ValidateSelector(match.namespace_selector(), at["namespaceSelector"]);
  ValidateSelector(match.object_selector(), at["objectSelector"]);
}

void ValidateResources(const Repeated<std::string>& resources, const Path& at) {
  if (resources.empty()) return at.Required();
  ViewSet earlier;
  at.Each(resources, [&](const std::string& each, const Path& here) {
    const auto [resource, part] = Cut(each, '/');
    if (here.Present(each) && Has(each, "/") &&
        (earlier.contains(Concat(resource, "/*")) || earlier.contains(Concat("*/", part))))
      here.Invalid(each, "is covered by a wildcard before it");
    earlier.insert(each);
  });
  const auto is_whole = [](const std::string& each) { return each != "*" && !Has(each, "/"); };
  if (Contains(resources, "*/*") && resources.size() > 1)
    at.Invalid("if '*/*' is present, must not specify other resources");
  if (Contains(resources, "*") && std::ranges::any_of(resources, is_whole))
    at.Invalid("if '*' is present, must not specify other resources without subresources");
}

void ValidateRule(const admission::RuleWithOperations& rule, const Path& at) {
  for (const auto& [name, list] : {std::pair("operations", &rule.operations()),
                                   {"apiGroups", &rule.rule().api_groups()},
                                   {"apiVersions", &rule.rule().api_versions()}}) {
    if (list->empty()) at[name].Required();
    if (list->size() > 1 && Contains(*list, "*"))
      at[name].Invalid("if '*' is present, must not specify others");
  }
  at["operations"].Each(rule.operations(), [](const std::string& each, const Path& here) {
    here.OneOf(each, {"*", "CONNECT", "CREATE", "DELETE", "UPDATE"});
  });
  at["apiVersions"].Each(rule.rule().api_versions(),
                         [](const std::string& each, const Path& here) { here.Present(each); });
  ValidateResources(rule.rule().resources(), at["resources"]);
  at["scope"].OneOf(rule.rule().scope(), {"*", "Cluster", "Namespaced"});
}

template <typename Configuration>
class ForWebhooks final : public KindRules<Configuration> {
 public:
  ForWebhooks()
      : KindRules<Configuration>({.has_generation = true, .needs_version_to_update = true}) {}

 private:
  static constexpr bool kMutates =
      std::is_same_v<Configuration, admission::MutatingWebhookConfiguration>;

  void Default(Configuration& configuration) const override {
    for (auto& webhook : *configuration.mutable_webhooks()) {
      DefaultSelection(webhook);
      DefaultWebhookClient(*webhook.mutable_client_config());
      std::ranges::for_each(*webhook.mutable_rules(), DefaultRule);
      if (!webhook.has_failure_policy()) webhook.set_failure_policy("Fail");
      if (!webhook.has_timeout_seconds()) webhook.set_timeout_seconds(10);
      if constexpr (kMutates) {
        if (!webhook.has_reinvocation_policy()) webhook.set_reinvocation_policy("Never");
      }
    }
  }

  void Validate(const Configuration& configuration, const Configuration* /*old*/,
                const Context& /*context*/, const Path& root) const override {
    ViewSet names;
    root["webhooks"].Each(configuration.webhooks(), [&](const auto& webhook, const Path& at) {
      if (at["name"].PresentAndMatches(CheckDnsSubdomain, webhook.name()) &&
          at["name"].Unique(names, webhook.name()) && std::ranges::count(webhook.name(), '.') < 2)
        at["name"].Invalid(webhook.name(),
                           "should be a domain with at least three segments separated by dots");
      ValidateSelection(webhook, at);
      ValidateWebhookClient(webhook.client_config(), at["clientConfig"]);
      ValidateReviewVersions(webhook.admission_review_versions(), at["admissionReviewVersions"]);
      at["rules"].Each(webhook.rules(), ValidateRule);
      at["failurePolicy"].OneOf(webhook.failure_policy(), {"Fail", "Ignore"});
      at["sideEffects"].PresentAndOneOf(webhook.side_effects(), {"None", "NoneOnDryRun"});
      at["timeoutSeconds"].Between(webhook.timeout_seconds(), 1, 30);
      if constexpr (kMutates)
        at["reinvocationPolicy"].OneOf(webhook.reinvocation_policy(), {"IfNeeded", "Never"});
      const MatchConditions compiled(webhook.match_conditions(), AdmissionAttempt::Variables(),
                                     at["matchConditions"]);
    });
  }
};

void DefaultMatch(admission::MatchResources& match) {
  DefaultSelection(match);
  for (auto* rules : {match.mutable_resource_rules(), match.mutable_exclude_resource_rules()}) {
    for (auto& rule : *rules) DefaultRule(*rule.mutable_rule());
  }
}

void ValidateMatch(const admission::MatchResources& match, const Path& at) {
  ValidateSelection(match, at);
  const auto validate = [](const admission::NamedRuleWithOperations& rule, const Path& here) {
    here["resourceNames"].EachMatches(CheckPathSegment, rule.resource_names());
    ViewSet names;
    here["resourceNames"].Each(
        rule.resource_names(),
        [&](const std::string& name, const Path& item) { item.Unique(names, name); });
    ValidateRule(rule.rule(), here);
  };
  at["resourceRules"].Each(match.resource_rules(), validate);
  at["excludeResourceRules"].Each(match.exclude_resource_rules(), validate);
}

// A policy's messages can show its parameters, so its author must be able to read them.
absl::Status CheckReadsParams(const admission::ParamKind* kind,
                              const admission::ParamRef& reference, const Context& context) {
  if (context.user() == nullptr) return absl::OkStatus();
  const ResourcePtr resource =
      kind != nullptr ? FindKind(context.state(), kind->api_version(), kind->kind()) : nullptr;
  return Authorize(context.state(), *context.user(),
                   {.verb = "get",
                    .group = resource != nullptr ? resource->group : "*",
                    .resource = resource != nullptr ? resource->plural : "*",
                    .namespace_name = reference.namespace_(),
                    .name = reference.name()});
}

class ForPolicies final : public KindRules<ValidatingAdmissionPolicy> {
 public:
  ForPolicies() : KindRules({.has_generation = true, .needs_version_to_update = true}) {}

 private:
  void Default(ValidatingAdmissionPolicy& policy) const override {
    auto& spec = *policy.mutable_spec();
    if (!spec.has_failure_policy()) spec.set_failure_policy("Fail");
    if (spec.has_match_constraints()) DefaultMatch(*spec.mutable_match_constraints());
  }

  void Validate(const ValidatingAdmissionPolicy& policy, const ValidatingAdmissionPolicy* /*old*/,
                const Context& context, const Path& root) const override {
    if (context.subresource() == "status") return;
    const auto& spec = policy.spec();
    const Path at = root["spec"];
    at["failurePolicy"].OneOf(spec.failure_policy(), {"Fail", "Ignore"});
    if (spec.has_param_kind()) {
      const std::string& api_version = spec.param_kind().api_version();
      const auto [group, version] =
          Has(api_version, "/") ? Cut(api_version, '/')
                                : std::pair<std::string_view, std::string_view>("", api_version);
      const Path here = at["paramKind.apiVersion"];
      if (here.Present(api_version) && here.EmptyOrMatches(CheckDnsSubdomain, group))
        here.Matches(CheckServiceName, version);
      at["paramKind.kind"].PresentAndMatches(CheckServiceName, Lower(spec.param_kind().kind()));
    }
    if (spec.has_match_constraints()) {
      ValidateMatch(spec.match_constraints(), at["matchConstraints"]);
      if (spec.match_constraints().resource_rules().empty())
        at["matchConstraints.resourceRules"].Required();
    } else {
      at["matchConstraints"].Required();
    }
    if (spec.validations().empty() && spec.audit_annotations().empty()) {
      for (const char* name : {"validations", "auditAnnotations"})
        at[name].Required("validations or auditAnnotations must contain at least one item");
    }
    at["validations"].Each(
        spec.validations(), [](const admission::Validation& each, const Path& here) {
          if (each.has_reason())
            here["reason"].OneOf(each.reason(), {"Forbidden", "Invalid", "RequestEntityTooLarge"});
          if (!each.message().empty() && Trim(each.message()).empty())
            here["message"].Invalid(each.message(), "message must be non-empty if specified");
          if (Has(Trim(each.message()), "\n"))
            here["message"].Invalid(each.message(), "message must not contain line breaks");
        });
    ViewSet keys;
    at["auditAnnotations"].Each(spec.audit_annotations(), [&](const auto& each, const Path& here) {
      if (here["key"].Matches(CheckQualifiedName, "policy/" + each.key()))
        here["key"].Unique(keys, each.key());
    });
    const PolicyProgram compiled(spec, at);
  }

  absl::Status Approve(const ValidatingAdmissionPolicy& policy,
                       const ValidatingAdmissionPolicy* old, Context& context) const override {
    const admission::ParamKind& kind = policy.spec().param_kind();
    if (!policy.spec().has_param_kind() ||
        (old != nullptr && Equivalent(kind, old->spec().param_kind())))
      return absl::OkStatus();
    return CheckReadsParams(&kind, {}, context);
  }
};

class ForBindings final : public KindRules<Binding> {
 public:
  ForBindings() : KindRules({.has_generation = true, .needs_version_to_update = true}) {}

 private:
  void Default(Binding& binding) const override {
    if (binding.spec().has_match_resources())
      DefaultMatch(*binding.mutable_spec()->mutable_match_resources());
  }

  void Validate(const Binding& binding, const Binding* /*old*/, const Context& /*context*/,
                const Path& root) const override {
    const auto& spec = binding.spec();
    const Path at = root["spec"];
    at["policyName"].PresentAndMatches(CheckDnsSubdomain, spec.policy_name());
    if (spec.has_match_resources()) ValidateMatch(spec.match_resources(), at["matchResources"]);
    const Path actions_at = at["validationActions"];
    ViewSet actions;
    actions_at.Each(spec.validation_actions(), [&](const std::string& each, const Path& here) {
      if (here.OneOf(each, {"Audit", "Deny", "Warn"})) here.Unique(actions, each);
    });
    if (spec.validation_actions().empty())
      actions_at.Required("at least one validation action is required");
    if (actions.contains("Deny") && actions.contains("Warn"))
      actions_at.Invalid("must not contain both Deny and Warn");
    if (!spec.has_param_ref()) return;
    const admission::ParamRef& reference = spec.param_ref();
    if (reference.name().empty() && !reference.has_selector())
      at["paramRef"].Required("one of name or selector must be specified");
    if (!reference.name().empty() && reference.has_selector()) {
      for (const char* name : {"paramRef.name", "paramRef.selector"})
        at[name].Forbidden("name and selector are mutually exclusive");
    }
    at["paramRef.name"].EmptyOrMatches(CheckPathSegment, reference.name());
    ValidateSelector(reference.selector(), at["paramRef.selector"]);
    at["paramRef.parameterNotFoundAction"].PresentAndOneOf(reference.parameter_not_found_action(),
                                                           {"Allow", "Deny"});
  }

  absl::Status Approve(const Binding& binding, const Binding* old,
                       Context& context) const override {
    const auto& spec = binding.spec();
    if (!spec.has_param_ref() ||
        (old != nullptr && old->spec().policy_name() == spec.policy_name() &&
         Equivalent(old->spec().param_ref(), spec.param_ref())))
      return absl::OkStatus();
    const ObjectPtr& stored = context.Get(KeyOf<ValidatingAdmissionPolicy>("", spec.policy_name()));
    const auto policy =
        Parse<ValidatingAdmissionPolicy>(stored != nullptr ? std::string_view(stored->bytes) : "");
    return CheckReadsParams(policy.spec().has_param_kind() ? &policy.spec().param_kind() : nullptr,
                            spec.param_ref(), context);
  }
};

}  // namespace

const Rules& MutatingWebhookConfigurationRules() {
  return Shared<ForWebhooks<admission::MutatingWebhookConfiguration>>();
}
const Rules& ValidatingWebhookConfigurationRules() {
  return Shared<ForWebhooks<admission::ValidatingWebhookConfiguration>>();
}
const Rules& ValidatingAdmissionPolicyRules() { return Shared<ForPolicies>(); }
const Rules& ValidatingAdmissionPolicyBindingRules() { return Shared<ForBindings>(); }

}  // namespace muster
