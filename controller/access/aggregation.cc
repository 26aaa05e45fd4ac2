#include <absl/container/btree_set.h>

#include "controller/access/access.h"
#include "controller/runtime/owning.h"
#include "controller/runtime/selector_book.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/rbac_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using rbacv1::ClusterRole;

bool Aggregates(const Object& role) {
  return FindField(role.bytes, ClusterRole::kAggregationRuleFieldNumber).number != 0;
}

class RoleAggregator final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& role = *event.object;
    if (!role.Is(kClusterRoles)) return;
    event.after() != nullptr&& Aggregates(role) ? void(aggregates_.insert(role.key))
                                                : void(aggregates_.erase(role.key));
    for (const std::string& key : aggregates_) Wake(key);
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    if (!Aggregates(object)) return {};
    auto role = Parse<ClusterRole>(object.Versioned());
    const ClusterRole before = role;
    role.clear_rules();
    // Through aggregates to the roles that they select, so that a circle of them settles.
    const std::vector<ObjectPtr> all = state.List(ResourceOf<ClusterRole>().Prefix());
    StringSet visited = {object.key};
    StringSet rules;
    for (std::deque<rbacv1::AggregationRule> pending = {role.aggregation_rule()}; !pending.empty();
         pending.pop_front()) {
      for (const metav1::LabelSelector& each : pending.front().cluster_role_selectors()) {
        const Selector selector(each);
        for (const ObjectPtr& other : all) {
          if (!Selects(selector, *other) || !visited.insert(other->key).second) continue;
          const auto source = Parse<ClusterRole>(other->bytes);
          if (source.has_aggregation_rule()) {
            pending.push_back(source.aggregation_rule());
            continue;
          }
          for (const rbacv1::PolicyRule& rule : source.rules()) {
            if (rules.insert(rule.SerializeAsString()).second) *role.add_rules() = rule;
          }
        }
      }
    }
    if (Equivalent(role, before)) return {};
    return {.writes = {UpdateRequest(role)}};
  }

  absl::btree_set<std::string> aggregates_;
};

}  // namespace

std::unique_ptr<Controller> MakeRoleAggregator(std::string_view name) {
  return std::make_unique<RoleAggregator>(name);
}

}  // namespace muster
