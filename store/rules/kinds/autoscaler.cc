// HorizontalPodAutoscalers, which are stored in version 2.
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/autoscaler_v1.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

using V1 = autoscalingv1::HorizontalPodAutoscaler;
using V2 = autoscalingv2::HorizontalPodAutoscaler;
using autoscalingv2::HPAScalingRules;
using autoscalingv2::MetricTarget;

void DefaultScaling(HPAScalingRules& rules, bool is_up) {
  rules.clear_tolerance();  // Alpha, and so dropped.
  if (!rules.has_select_policy()) rules.set_select_policy("Max");
  // The window for scaling down is left to the controller's flag.
  if (is_up) rules.set_stabilization_window_seconds(rules.stabilization_window_seconds());
  if (!rules.policies().empty()) return;
  const auto add = [&](const char* type, int32_t value) {
    autoscalingv2::HPAScalingPolicy& policy = *rules.add_policies();
    policy.set_type(type);
    policy.set_value(value);
    policy.set_period_seconds(15);
  };
  if (is_up) add("Pods", 4);
  add("Percent", 100);
}

void DefaultAutoscaler(V2& object) {
  DropV1Annotations(*object.mutable_metadata());
  auto& spec = *object.mutable_spec();
  if (!spec.has_min_replicas()) spec.set_min_replicas(1);
  if (spec.metrics().empty()) *spec.add_metrics() = CpuTarget(80);
  if (!spec.has_behavior()) return;
  DefaultScaling(*spec.mutable_behavior()->mutable_scale_up(), true);
  DefaultScaling(*spec.mutable_behavior()->mutable_scale_down(), false);
}

void ValidateReference(const autoscalingv2::CrossVersionObjectReference& reference,
                       const Path& at) {
  at["kind"].PresentAndMatches(CheckPathSegment, reference.kind());
  at["name"].PresentAndMatches(CheckPathSegment, reference.name());
}

void ValidateTarget(const MetricTarget& target, const Path& at) {
  at["type"].Present(target.type());
  if (target.type() != "Utilization" && target.type() != "Value" && target.type() != "AverageValue")
    at["type"].Invalid(target.type(), "must be either Utilization, Value, or AverageValue");
  if (target.has_value() && Quantity::Of(target.value().text()).sign() <= 0)
    at["value"].Invalid(target.value().text(), "must be positive");
  if (target.has_average_value() && Quantity::Of(target.average_value().text()).sign() <= 0)
    at["averageValue"].Invalid(target.average_value().text(), "must be positive");
  if (target.has_average_utilization())
    at["averageUtilization"].AtLeast(target.average_utilization(), 1);
}

template <typename Source>
void ValidateResourceSource(const Source& source, const Path& at) {
  const MetricTarget& target = source.target();
  at["name"].Present(source.name());
  ValidateTarget(target, at["target"]);
  if (!target.has_average_utilization() && !target.has_average_value())
    at["target.averageUtilization"].Required(
        "must set either a target raw value or a target utilization");
  if (target.has_average_utilization() && target.has_average_value())
    at["target.averageValue"].Forbidden(
        "may not set both a target raw value and a target utilization");
}

template <typename Source>
void ValidateNamedSource(const Source& source, bool takes_value, const Path& at) {
  at["metric.name"].PresentAndMatches(CheckPathSegment, source.metric().name());
  ValidateTarget(source.target(), at["target"]);
  if (!source.target().has_average_value() && !(takes_value && source.target().has_value()))
    at["target.averageValue"].Required("must set a target value");
}

void ValidateMetric(const autoscalingv2::MetricSpec& metric, const Path& at) {
  at["type"].Present(metric.type());
  at["type"].OneOf(metric.type(), {"ContainerResource", "External", "Object", "Pods", "Resource"});
  const std::array sources = {metric.has_object(), metric.has_external(), metric.has_pods(),
                              metric.has_resource(), metric.has_container_resource()};
  const bool has_several = std::ranges::count(sources, true) > 1;
  bool has_seen = false;
  const auto is_first = [&](bool is_set, std::string_view type, std::string_view field) {
    if (!is_set && metric.type() == type) at[field].Required("must be set for this type of metric");
    if (is_set && metric.type() != type && has_several)
      at[field].Forbidden("is not of the metric's type");
    return is_set && !std::exchange(has_seen, true);
  };
  if (is_first(metric.has_object(), "Object", "object")) {
    ValidateReference(metric.object().described_object(), at["object.describedObject"]);
    ValidateNamedSource(metric.object(), true, at["object"]);
  }
  if (is_first(metric.has_external(), "External", "external")) {
    ValidateNamedSource(metric.external(), true, at["external"]);
    if (metric.external().target().has_value() && metric.external().target().has_average_value())
      at["external.target.value"].Forbidden("may not set both a target value and a per-pod target");
  }
  if (is_first(metric.has_pods(), "Pods", "pods"))
    ValidateNamedSource(metric.pods(), false, at["pods"]);
  if (is_first(metric.has_resource(), "Resource", "resource"))
    ValidateResourceSource(metric.resource(), at["resource"]);
  if (is_first(metric.has_container_resource(), "ContainerResource", "containerResource")) {
    ValidateResourceSource(metric.container_resource(), at["containerResource"]);
    at["containerResource.container"].PresentAndMatches(CheckDnsLabel,
                                                        metric.container_resource().container());
  }
}

void ValidateScaling(const HPAScalingRules& rules, const Path& at) {
  at["stabilizationWindowSeconds"].Between(rules.stabilization_window_seconds(), 0, 3600);
  at["selectPolicy"].OneOf(rules.select_policy(), {"Disabled", "Max", "Min"});
  at["policies"].Each(rules.policies(), [](const auto& policy, const Path& here) {
    here["type"].OneOf(policy.type(), {"Percent", "Pods"});
    here["value"].AtLeast(policy.value(), 1);
    here["periodSeconds"].Between(policy.period_seconds(), 1, 1800);
  });
}

void ValidateAutoscaler(const V2& object, const Context& context, const Path& at) {
  if (context.subresource() == "status") {
    at["status.currentReplicas"].AtLeast(object.status().current_replicas(), 0);
    at["status.desiredReplicas"].AtLeast(object.status().desired_replicas(), 0);
    return;
  }
  const auto& spec = object.spec();
  at["spec.minReplicas"].AtLeast(spec.min_replicas(), 1);
  at["spec.maxReplicas"].AtLeast(spec.max_replicas(), std::max(spec.min_replicas(), 1));
  const auto& target = spec.scale_target_ref();
  ValidateReference(target, at["spec.scaleTargetRef"]);
  const auto slashes = std::ranges::count(target.api_version(), '/');
  if (slashes > 1 || (slashes == 0 && target.kind() != "ReplicationController"))
    at["spec.scaleTargetRef.apiVersion"].Invalid(target.api_version(),
                                                 "must be a group and a version");
  const auto needs_no_pods = [](const auto& each) {
    return each.has_object() || each.has_external();
  };
  if (spec.min_replicas() == 0 && std::ranges::none_of(spec.metrics(), needs_no_pods))
    at["spec.metrics"].Forbidden("scaling to zero needs an Object or External metric");
  at["spec.metrics"].Each(spec.metrics(), ValidateMetric);
  if (!spec.has_behavior()) return;
  ValidateScaling(spec.behavior().scale_up(), at["spec.behavior.scaleUp"]);
  ValidateScaling(spec.behavior().scale_down(), at["spec.behavior.scaleDown"]);
}

V2 AsStored(const V1& object) {
  V2 stored = AutoscalerAsV2(object);
  DefaultAutoscaler(stored);
  return stored;
}

class ForAutoscalers final : public KindRules<V2> {
  void Default(V2& object) const override { DefaultAutoscaler(object); }

  void Validate(const V2& object, const V2* /*old*/, const Context& context,
                const Path& at) const override {
    ValidateAutoscaler(object, context, at);
  }
};

class ForV1Autoscalers final : public KindRules<V1> {
 public:
  ForV1Autoscalers()
      : KindRules(
            {.stored_type = &TypeOf<V2>(), .from_stored = FromStored, .to_stored = ToStored}) {}

 private:
  static std::string FromStored(std::string_view bytes) {
    return AutoscalerAsV1(Parse<V2>(bytes)).SerializeAsString();
  }
  static std::string ToStored(std::string_view bytes) {
    return AsStored(Parse<V1>(bytes)).SerializeAsString();
  }

  void Default(V1& object) const override {
    if (!object.spec().has_min_replicas()) object.mutable_spec()->set_min_replicas(1);
  }

  // Annotations carry parts of both spec and status, and a write may change only one of the two.
  absl::Status Admit(V1& object, const V1* old, Context& context) const override {
    V2 stored = AsStored(object);
    const V2 before = old != nullptr ? AsStored(*old) : V2();
    if (context.subresource() == "status") {
      *stored.mutable_spec() = before.spec();
    } else {
      *stored.mutable_status() = before.status();
    }
    // The caller holds on to the metadata, which must therefore stay where it is.
    const V1 settled = AutoscalerAsV1(stored);
    *object.mutable_metadata()->mutable_annotations() = settled.metadata().annotations();
    *object.mutable_spec() = settled.spec();
    *object.mutable_status() = settled.status();
    return absl::OkStatus();
  }

  void Validate(const V1& object, const V1* /*old*/, const Context& context,
                const Path& at) const override {
    ValidateAutoscaler(AsStored(object), context, at);
  }
};

}  // namespace

const Rules& HorizontalPodAutoscalerRules() { return Shared<ForAutoscalers>(); }
const Rules& HorizontalPodAutoscalerV1Rules() { return Shared<ForV1Autoscalers>(); }

}  // namespace muster
