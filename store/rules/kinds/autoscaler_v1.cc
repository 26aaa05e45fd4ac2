#include "store/rules/kinds/autoscaler_v1.h"

#include <absl/strings/ascii.h>

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using V1 = autoscalingv1::HorizontalPodAutoscaler;
using V2 = autoscalingv2::HorizontalPodAutoscaler;

constexpr std::string_view kMetrics = "autoscaling.alpha.kubernetes.io/metrics";
constexpr std::string_view kCurrentMetrics = "autoscaling.alpha.kubernetes.io/current-metrics";
constexpr std::string_view kConditions = "autoscaling.alpha.kubernetes.io/conditions";
constexpr std::string_view kBehavior = "autoscaling.alpha.kubernetes.io/behavior";

// How the annotations spell each source of a metric, as "old name=path in version 2". A '*'
// stands for "target" in a spec and for "current" in a status.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSpellings = {{
    {"object",
     "target=describedObject,metricName=metric.name,*Value=*.value,selector=metric.selector,"
     "averageValue=*.averageValue"},
    {"pods", "metricName=metric.name,*AverageValue=*.averageValue,selector=metric.selector"},
    {"resource", "name=name,*AverageUtilization=*.averageUtilization,*AverageValue=*.averageValue"},
    {"containerResource",
     "name=name,*AverageUtilization=*.averageUtilization,*AverageValue=*.averageValue,container="
     "container"},
    {"external",
     "metricName=metric.name,metricSelector=metric.selector,*Value=*.value,*AverageValue=*."
     "averageValue"},
}};

// Calls `visit(old name, outer name, inner name)` for each field of a source.
template <typename Visit>
void ForEachSpelling(std::string_view spellings, std::string_view side, Visit visit) {
  for (const std::string_view spelling : Split(spellings, ',')) {
    auto [name, path] = Cut(spelling, '=');
    const auto [outer, inner] = Cut(path, '.');
    const bool has_side = ConsumePrefix(name, "*");
    visit(Concat(has_side ? side : "", name), outer == "*" ? side : outer, inner);
  }
}

template <typename T>
Json TreeOf(const T& message) {
  return ToTree(TypeOf<T>(), message.SerializeAsString());
}

template <typename T>
T MessageOf(const Json& tree) {
  const auto decoded = FromTree(TypeOf<T>(), tree);
  return decoded.ok() ? Parse<T>(decoded->bytes) : T();
}

// Written by hand, since the members of a tree are sorted and those of the annotation are not.
std::string OldMetric(const Json& metric, std::string_view side) {
  std::string text = Concat(R"({"type":)", ToText(metric["type"]));
  for (const auto& [kind, spellings] : kSpellings) {
    const Json& source = metric[kind];
    if (source.is_null()) continue;
    std::vector<std::string> members;
    ForEachSpelling(spellings, side, [&](const std::string& name, auto outer, auto inner) {
      const Json& value = inner.empty() ? source[outer] : source[outer][inner];
      if (!value.is_null()) members.push_back(Concat("\"", name, "\":", ToText(value)));
    });
    text += Concat(",\"", kind, "\":{", Join(members, ","), "}");
  }
  return text + "}";
}

Json NewMetric(const Json& old, std::string_view side) {
  Json metric = Json::Object({{"type", old["type"]}});
  for (const auto& [kind, spellings] : kSpellings) {
    const Json& old_source = old[kind];
    if (old_source.is_null()) continue;
    Json& source = metric.Slot(kind);
    ForEachSpelling(spellings, side, [&](const std::string& name, auto outer, auto inner) {
      if (const Json* value = old_source.Find(name))
        (inner.empty() ? source.Slot(outer) : source.Slot(outer).Slot(inner)) = *value;
    });
    if (side != "target") continue;
    Json& target = source.Slot(side);
    const std::string_view type = !target["averageUtilization"].is_null() ? "Utilization"
                                  : !target["averageValue"].is_null()     ? "AverageValue"
                                                                          : "Value";
    target.Slot("type") = type;
  }
  return metric;
}

// The annotation for the behaviour starts each key with a capital, and leaves none out.
std::string OldScaling(const autoscalingv2::HPAScalingRules& rules) {
  std::vector<std::string> policies;
  for (const autoscalingv2::HPAScalingPolicy& policy : rules.policies()) {
    policies.push_back(fmt::format(R"({{"Type":{},"Value":{},"PeriodSeconds":{}}})",
                                   ToText(policy.type()), policy.value(), policy.period_seconds()));
  }
  return fmt::format(R"({{"StabilizationWindowSeconds":{},"SelectPolicy":{},"Policies":[{}],)"
                     R"("Tolerance":null}})",
                     ToText(TreeOf(rules)["stabilizationWindowSeconds"]),
                     ToText(rules.select_policy()), Join(policies, ","));
}

Json WithSmallInitials(const Json& tree) {
  if (tree.is_array()) {
    Json::Array items;
    for (const Json& item : tree.items()) items.push_back(WithSmallInitials(item));
    return items;
  }
  if (!tree.is_object()) return tree;
  Json::Members members;
  for (const auto& [key, value] : tree.members()) {
    members.push_back({key, WithSmallInitials(value)});
    if (!key.empty()) members.back().key[0] = absl::ascii_tolower(key[0]);
  }
  return Json::Object(std::move(members));
}

template <typename From, typename To>
void CopyCommonFields(const From& from, To& to) {
  *to.mutable_metadata() = from.metadata();
  DropV1Annotations(*to.mutable_metadata());
  auto& spec = *to.mutable_spec();
  spec.mutable_scale_target_ref()->set_api_version(from.spec().scale_target_ref().api_version());
  spec.mutable_scale_target_ref()->set_kind(from.spec().scale_target_ref().kind());
  spec.mutable_scale_target_ref()->set_name(from.spec().scale_target_ref().name());
  if (from.spec().has_min_replicas()) spec.set_min_replicas(from.spec().min_replicas());
  spec.set_max_replicas(from.spec().max_replicas());
  auto& status = *to.mutable_status();
  if (from.status().has_observed_generation())
    status.set_observed_generation(from.status().observed_generation());
  if (from.status().has_last_scale_time())
    *status.mutable_last_scale_time() = from.status().last_scale_time();
  status.set_current_replicas(from.status().current_replicas());
  status.set_desired_replicas(from.status().desired_replicas());
}

}  // namespace

V1 AutoscalerAsV1(const V2& v2) {
  V1 v1;
  CopyCommonFields(v2, v1);
  Labels* annotations = v1.mutable_metadata()->mutable_annotations();
  std::vector<std::string> items;
  const auto annotate = [&](std::string_view key) {
    if (!items.empty()) Slot(annotations, key) = Concat("[", Join(items, ","), "]");
    items.clear();
  };
  for (const autoscalingv2::MetricSpec& metric : v2.spec().metrics()) {
    const autoscalingv2::MetricTarget& target = metric.resource().target();
    if (metric.resource().name() == "cpu" && target.has_average_utilization() &&
        !v1.spec().has_target_cpu_utilization_percentage()) {
      v1.mutable_spec()->set_target_cpu_utilization_percentage(target.average_utilization());
    } else {
      items.push_back(OldMetric(TreeOf(metric), "target"));
    }
  }
  annotate(kMetrics);
  for (const autoscalingv2::MetricStatus& metric : v2.status().current_metrics()) {
    const autoscalingv2::MetricValueStatus& current = metric.resource().current();
    if (metric.resource().name() == "cpu" && current.has_average_utilization())
      v1.mutable_status()->set_current_cpu_utilization_percentage(current.average_utilization());
    items.push_back(OldMetric(TreeOf(metric), "current"));
  }
  annotate(kCurrentMetrics);
  for (const auto& condition : v2.status().conditions()) {
    items.push_back(Encoded([&](Appender& out) {
      AddJson(out, TypeOf<autoscalingv2::HorizontalPodAutoscalerCondition>(),
              condition.SerializeAsString());
    }));
  }
  annotate(kConditions);
  if (v2.spec().has_behavior()) {
    const auto& behavior = v2.spec().behavior();
    Slot(annotations, kBehavior) =
        Concat(R"({"ScaleUp":)", OldScaling(behavior.scale_up()), R"(,"ScaleDown":)",
               OldScaling(behavior.scale_down()), "}");
  }
  return v1;
}

V2 AutoscalerAsV2(const V1& v1) {
  V2 v2;
  CopyCommonFields(v1, v2);
  const auto read = [&](std::string_view key) {
    return ParseJson(LabelOf(v1.metadata().annotations(), key)).value_or(Json());
  };
  auto& spec = *v2.mutable_spec();
  const Json metrics = read(kMetrics);
  for (const Json& metric : metrics.items())
    *spec.add_metrics() = MessageOf<autoscalingv2::MetricSpec>(NewMetric(metric, "target"));
  if (v1.spec().has_target_cpu_utilization_percentage())
    *spec.add_metrics() = CpuTarget(v1.spec().target_cpu_utilization_percentage());
  const auto behavior =
      MessageOf<autoscalingv2::HorizontalPodAutoscalerBehavior>(WithSmallInitials(read(kBehavior)));
  if (behavior.ByteSizeLong() > 0) *spec.mutable_behavior() = behavior;

  auto& status = *v2.mutable_status();
  const Json current = read(kCurrentMetrics);
  for (const Json& metric : current.items())
    *status.add_current_metrics() =
        MessageOf<autoscalingv2::MetricStatus>(NewMetric(metric, "current"));
  if (current.items().empty() && v1.status().has_current_cpu_utilization_percentage()) {
    autoscalingv2::MetricStatus& cpu = *status.add_current_metrics();
    cpu.set_type("Resource");
    cpu.mutable_resource()->set_name("cpu");
    cpu.mutable_resource()->mutable_current()->set_average_utilization(
        v1.status().current_cpu_utilization_percentage());
  }
  const Json conditions = read(kConditions);
  for (const Json& condition : conditions.items())
    *status.add_conditions() =
        MessageOf<autoscalingv2::HorizontalPodAutoscalerCondition>(condition);
  return v2;
}

void DropV1Annotations(metav1::ObjectMeta& metadata) {
  for (const std::string_view key : {kMetrics, kCurrentMetrics, kConditions, kBehavior})
    EraseKey(metadata.mutable_annotations(), key);
}

autoscalingv2::MetricSpec CpuTarget(int32_t percent) {
  autoscalingv2::MetricSpec metric;
  metric.set_type("Resource");
  metric.mutable_resource()->set_name("cpu");
  metric.mutable_resource()->mutable_target()->set_type("Utilization");
  metric.mutable_resource()->mutable_target()->set_average_utilization(percent);
  return metric;
}

}  // namespace muster
