// Roles and their bindings. Nobody can give more than they have.
#include "store/access/access.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/schema/proto/rbac_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using rbacv1::PolicyRule;

constexpr std::string_view kGroup = "rbac.authorization.k8s.io";

// Calls `visit` with each single thing that `rule` allows, until it returns false.
template <typename Visit>
bool AllAccesses(const PolicyRule& rule, const Visit& visit) {
  static const std::vector<std::string> kAnyName(1);
  const auto names = rule.resource_names().empty()
                         ? kAnyName
                         : std::vector(rule.resource_names().begin(), rule.resource_names().end());
  for (const std::string& verb : rule.verbs()) {
    for (const std::string& path : rule.non_resource_urls()) {
      if (!visit({.verb = verb, .path = path})) return false;
    }
    for (const std::string& group : rule.api_groups()) {
      for (const std::string& resource : rule.resources()) {
        for (const std::string& name : names) {
          if (!visit({.verb = verb,
                      .group = group,
                      .resource = Cut(resource, '/').first,
                      .subresource = Cut(resource, '/').second,
                      .name = name}))
            return false;
        }
      }
    }
  }
  return true;
}

// `exemption` is the right to grant without holding.
absl::Status CheckHeld(const Repeated<PolicyRule>& granted, const Access& exemption,
                       Subject subject, const Context& context) {
  const User* user = context.user();
  if (user == nullptr || Allows(context.state(), *user, exemption)) return absl::OkStatus();
  std::vector<std::string_view> held;
  AnyRuleOf(context.state(), *user, exemption.namespace_name, [&](std::string_view rule) {
    held.push_back(rule);
    return false;
  });
  // A rule's lists multiply, so a short one could ask for endless checks.
  int64_t checks_left = 2'000'000;
  std::string lacking;
  const auto is_held = [&](const Access& access) {
    checks_left -= std::ssize(held) + 1;
    if (checks_left > 0 &&
        std::ranges::any_of(held, [&](std::string_view rule) { return RuleAllows(rule, access); }))
      return true;
    lacking = checks_left > 0 ? Concat(access.verb, " on ", access.path, access.resource)
                              : "there are too many to check";
    return false;
  };
  if (std::ranges::all_of(granted, [&](const PolicyRule& rule) {
        return AllAccesses(rule, std::function<bool(const Access&)>(is_held));
      }))
    return absl::OkStatus();
  return Forbidden(
      subject, Concat("user ", Quoted(user->name),
                      " is attempting to grant RBAC permissions not currently held: ", lacking));
}

Repeated<PolicyRule> Everything() {
  Repeated<PolicyRule> rules;
  PolicyRule& rule = *rules.Add();
  for (auto* list : {rule.mutable_verbs(), rule.mutable_api_groups(), rule.mutable_resources(),
                     rule.mutable_non_resource_urls()})
    list->Add("*");
  return rules;
}

void ValidateRule(const PolicyRule& rule, bool is_namespaced, const Path& at) {
  if (rule.verbs().empty()) at["verbs"].Required("verbs must contain at least one value");
  if (rule.non_resource_urls().empty()) {
    if (rule.api_groups().empty())
      at["apiGroups"].Required("resource rules must supply at least one api group");
    if (rule.resources().empty())
      at["resources"].Required("resource rules must supply at least one resource");
  } else if (is_namespaced) {
    at["nonResourceURLs"].Invalid("namespaced rules cannot apply to non-resource URLs");
  } else if (!rule.api_groups().empty() || !rule.resources().empty() ||
             !rule.resource_names().empty()) {
    at["nonResourceURLs"].Invalid(
        "rules cannot apply to both regular resources and non-resource URLs");
  }
}

void ValidateSubject(const rbacv1::Subject& subject, bool is_namespaced, const Path& at) {
  at["name"].Present(subject.name());
  if (!at["kind"].OneOf(subject.kind(), {"ServiceAccount", "User", "Group"})) return;
  const bool is_account = subject.kind() == "ServiceAccount";
  at["apiGroup"].OneOf(subject.api_group(), {is_account ? "" : kGroup});
  if (is_account) at["name"].EmptyOrMatches(CheckDnsSubdomain, subject.name());
  if (is_account && !is_namespaced) at["namespace"].Present(subject.namespace_());
}

// Whether a write changes only the owners and finalizers, as the garbage collector's do.
template <typename T>
bool IsHousekeeping(T object, const T* old) {
  if (old == nullptr) return false;
  metav1::ObjectMeta& metadata = *object.mutable_metadata();
  *metadata.mutable_owner_references() = old->metadata().owner_references();
  *metadata.mutable_finalizers() = old->metadata().finalizers();
  *metadata.mutable_managed_fields() = old->metadata().managed_fields();
  return Equivalent(object, *old);
}

template <typename T>
class ForRoles final : public KindRules<T> {
 public:
  ForRoles() : KindRules<T>({.check_name = CheckPathSegment, .is_created_by_update = true}) {}

 private:
  static constexpr bool kIsNamespaced = std::is_same_v<T, rbacv1::Role>;

  void Validate(const T& role, const T* /*old*/, const Context& /*context*/,
                const Path& at) const override {
    at["rules"].Each(role.rules(), [](const PolicyRule& rule, const Path& here) {
      ValidateRule(rule, kIsNamespaced, here);
    });
    if constexpr (!kIsNamespaced) {
      const auto& selectors = role.aggregation_rule().cluster_role_selectors();
      if (role.has_aggregation_rule() && selectors.empty())
        at["aggregationRule.clusterRoleSelectors"].Required();
      at["aggregationRule.clusterRoleSelectors"].Each(selectors, ValidateSelector);
    }
  }

  absl::Status Approve(const T& role, const T* old, Context& context) const override {
    if (context.user() == nullptr || IsHousekeeping(role, old)) return absl::OkStatus();
    const Subject subject = ResourceOf<T>().About(role.metadata().name());
    const Access escalate{"escalate",  kGroup, subject.kind, "", role.metadata().namespace_(),
                          subject.name};
    if constexpr (!kIsNamespaced) {
      // Aggregation can gather any rule at all.
      if (role.has_aggregation_rule() || (old != nullptr && old->has_aggregation_rule()))
        return CheckHeld(Everything(), escalate, subject, context);
    }
    return CheckHeld(role.rules(), escalate, subject, context);
  }
};

template <typename T>
class ForBindings final : public KindRules<T> {
 public:
  ForBindings() : KindRules<T>({.check_name = CheckPathSegment, .is_created_by_update = true}) {}

 private:
  static constexpr bool kIsNamespaced = std::is_same_v<T, rbacv1::RoleBinding>;

  void Default(T& binding) const override {
    Fill(binding.mutable_role_ref()->mutable_api_group(), kGroup);
    for (rbacv1::Subject& subject : *binding.mutable_subjects()) {
      if (IsOneOf(subject.kind(), {"User", "Group"})) Fill(subject.mutable_api_group(), kGroup);
    }
  }

  void Validate(const T& binding, const T* old, const Context& /*context*/,
                const Path& at) const override {
    const rbacv1::RoleRef& role = binding.role_ref();
    at["roleRef.apiGroup"].OneOf(role.api_group(), {kGroup});
    kIsNamespaced ? at["roleRef.kind"].OneOf(role.kind(), {"Role", "ClusterRole"})
                  : at["roleRef.kind"].OneOf(role.kind(), {"ClusterRole"});
    at["roleRef.name"].PresentAndMatches(CheckPathSegment, role.name());
    if (old != nullptr && !Equivalent(role, old->role_ref()))
      at["roleRef"].Invalid("cannot change roleRef");
    at["subjects"].Each(binding.subjects(), [](const auto& subject, const Path& here) {
      ValidateSubject(subject, kIsNamespaced, here);
    });
  }

  absl::Status Approve(const T& binding, const T* old, Context& context) const override {
    const User* user = context.user();
    const bool is_local = binding.role_ref().kind() == "Role";
    const std::string& namespace_name = binding.metadata().namespace_();
    const Access bind{"bind", kGroup,         is_local ? "roles" : "clusterroles",
                      "",     namespace_name, binding.role_ref().name()};
    if (user == nullptr || Allows(context.state(), *user, bind) || IsHousekeeping(binding, old))
      return absl::OkStatus();
    const ObjectPtr& role =
        context.Get({is_local ? kRoles : kClusterRoles,
                     is_local ? std::string_view(namespace_name) : "", bind.name});
    if (role == nullptr) return NotFound({kGroup, bind.resource, bind.name});
    // A Role's fields are a ClusterRole's first two.
    return CheckHeld(Parse<rbacv1::ClusterRole>(role->bytes).rules(), bind,
                     ResourceOf<T>().About(binding.metadata().name()), context);
  }
};

}  // namespace

const Rules& RoleRules() { return Shared<ForRoles<rbacv1::Role>>(); }
const Rules& ClusterRoleRules() { return Shared<ForRoles<rbacv1::ClusterRole>>(); }
const Rules& RoleBindingRules() { return Shared<ForBindings<rbacv1::RoleBinding>>(); }
const Rules& ClusterRoleBindingRules() { return Shared<ForBindings<rbacv1::ClusterRoleBinding>>(); }

}  // namespace muster
