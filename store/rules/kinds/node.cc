#include "store/base/text.h"
#include "store/rules/kinds.h"
#include "store/rules/pod/pod.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

using corev1::Node;

void ValidateTaints(const Repeated<corev1::Taint>& taints, const Path& at) {
  StringSet seen;
  at.Each(taints, [&](const corev1::Taint& taint, const Path& here) {
    here["key"].Matches(CheckQualifiedName, taint.key());
    here["value"].Matches(CheckLabelValue, taint.value());
    here["effect"].PresentAndOneOf(taint.effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"});
    const std::string identity = Concat(taint.key(), ":", taint.effect());
    if (!seen.insert(identity).second) here.Duplicate(identity);
  });
}

void ValidateStatus(const corev1::NodeStatus& status, const Path& at) {
  for (const auto& entry : status.capacity()) ValidateAmount(entry, at["capacity"][entry.key()]);
  for (const auto& entry : status.allocatable())
    ValidateAmount(entry, at["allocatable"][entry.key()]);
}

class ForNodes final : public KindRules<Node> {
 public:
  ForNodes() : KindRules({.is_created_with_status = true}) {}

 private:
  void Default(Node& node) const override {
    corev1::NodeStatus& status = *node.mutable_status();
    RoundUpToMillis(*status.mutable_capacity());
    RoundUpToMillis(*status.mutable_allocatable());
    if (status.allocatable().empty()) *status.mutable_allocatable() = status.capacity();

    // The single range and the list say the same; if they differ, the older field wins.
    corev1::NodeSpec& spec = *node.mutable_spec();
    if (spec.pod_cidr().empty()) {
      if (!spec.pod_cidrs().empty()) spec.set_pod_cidr(spec.pod_cidrs(0));
    } else if (spec.pod_cidrs().empty() || spec.pod_cidrs(0) != spec.pod_cidr()) {
      spec.clear_pod_cidrs();
      spec.add_pod_cidrs(spec.pod_cidr());
    }
  }

  // A new node takes no pods until something has seen that it is Ready.
  absl::Status Admit(Node& node, const Node* old, Context& /*context*/) const override {
    const auto is_not_ready = [](const corev1::Taint& taint) {
      return taint.key() == kNotReadyTaint && taint.effect() == "NoSchedule";
    };
    if (old == nullptr && std::ranges::none_of(node.spec().taints(), is_not_ready)) {
      corev1::Taint& taint = *node.mutable_spec()->add_taints();
      taint.set_key(std::string(kNotReadyTaint));
      taint.set_effect("NoSchedule");
    }
    return absl::OkStatus();
  }

  void Validate(const Node& node, const Node* old, const Context& /*context*/,
                const Path& at) const override {
    const corev1::NodeSpec& spec = node.spec();
    ValidateTaints(spec.taints(),
                   at["metadata.taints"]);  // Which is where Kubernetes reports them.
    ValidateStatus(node.status(), at["status"]);
    at["spec.podCIDRs"].Each(spec.pod_cidrs(), [](const auto& cidr, const Path& here) {
      here.Matches(CheckCidr, cidr);
    });
    if (spec.pod_cidrs_size() > 2 ||
        (spec.pod_cidrs_size() == 2 && Has(spec.pod_cidrs(0), ":") == Has(spec.pod_cidrs(1), ":")))
      at["spec.podCIDRs"].Invalid("may specify no more than one CIDR for each IP family");
    if (old == nullptr) return;
    if (!old->spec().pod_cidrs().empty() &&
        !std::ranges::equal(spec.pod_cidrs(), old->spec().pod_cidrs())) {
      at["spec.podCIDRs"].Forbidden(
          "node updates may not change podCIDR except from \"\" to valid");
    }
    if (!old->spec().provider_id().empty() && spec.provider_id() != old->spec().provider_id()) {
      at["spec.providerID"].Forbidden(
          "node updates may not change providerID except from \"\" to valid");
    }
  }
};

}  // namespace

const Rules& NodeRules() { return Shared<ForNodes>(); }

}  // namespace muster
