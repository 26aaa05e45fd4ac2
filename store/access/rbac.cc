// Every request of most clients comes through here, so roles are read in place and not parsed.
#include "store/access/access.h"
#include "store/schema/proto/rbac_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using rbacv1::PolicyRule;

template <typename Predicate>
bool AnyAt(std::string_view message, uint32_t number, Predicate predicate) {
  for (const WireField& field : WireFields(message)) {
    if (field.number == number && predicate(field.bytes)) return true;
  }
  return false;
}

}  // namespace

bool AnyRuleOf(const State& state, const User& user, std::string_view namespace_name,
               absl::FunctionRef<bool(std::string_view)> visit) {
  bool is_found = false;
  const auto follow = [&](const ObjectPtr& binding) {
    const std::string_view reference =
        BytesAt(binding->bytes, {rbacv1::RoleBinding::kRoleRefFieldNumber});
    const bool is_local = BytesAt(reference, {rbacv1::RoleRef::kKindFieldNumber}) == "Role";
    const ObjectPtr& role =
        state.Find(Key{is_local ? kRoles : kClusterRoles, is_local ? namespace_name : "",
                       BytesAt(reference, {rbacv1::RoleRef::kNameFieldNumber})}
                       .ToString());
    is_found = role != nullptr && AnyAt(role->bytes, rbacv1::Role::kRulesFieldNumber, visit);
    return !is_found;
  };
  const auto search = [&](const std::string& term) {
    state.ScanTerm(term, Key{kClusterRoleBindings, "", ""}.ToString(), {}, follow);
    if (!is_found && !namespace_name.empty())
      state.ScanTerm(term, Key{kRoleBindings, namespace_name, ""}.ToString(), {}, follow);
    return is_found;
  };
  return search(BindsUser(user.name)) ||
         std::ranges::any_of(user.groups,
                             [&](const std::string& group) { return search(BindsGroup(group)); });
}

bool RuleAllows(std::string_view rule, const Access& access) {
  const auto lists = [&](uint32_t number, std::string_view wanted) {
    return AnyAt(rule, number,
                 [&](std::string_view each) { return each == "*" || each == wanted; });
  };
  if (!lists(PolicyRule::kVerbsFieldNumber, access.verb)) return false;
  if (!access.path.empty()) {
    return AnyAt(rule, PolicyRule::kNonResourceUrlsFieldNumber, [&](std::string_view url) {
      return url.ends_with('*') ? access.path.starts_with(url.substr(0, url.size() - 1))
                                : url == access.path;
    });
  }
  const auto names_resource = [&](std::string_view each) {
    const auto [resource, subresource] = Cut(each, '/');
    return each == "*" ||
           (subresource == access.subresource &&
            (resource == access.resource || (resource == "*" && !subresource.empty())));
  };
  return lists(PolicyRule::kApiGroupsFieldNumber, access.group) &&
         AnyAt(rule, PolicyRule::kResourcesFieldNumber, names_resource) &&
         (FindField(rule, PolicyRule::kResourceNamesFieldNumber).number == 0 ||
          AnyAt(rule, PolicyRule::kResourceNamesFieldNumber,
                [&](std::string_view each) { return each == access.name; }));
}

}  // namespace muster
