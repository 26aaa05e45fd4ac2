#include "apiserver/metering/readings.h"

#include "apiserver/rest/selection.h"
#include "store/codec/protobuf.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/metrics_v1beta1.pb.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

void SetUsage(ResourceList* list, const Consumption& use) {
  Slot(list, kCpu).set_text(Quantity::Of(fmt::format("{}n", use.cpu_nanos)).ToString());
  Slot(list, kMemory)
      .set_text(Quantity::FromUnits(use.memory_bytes, Quantity::Format::kBinary).ToString());
}

template <typename Metrics>
Metrics MetricsOf(const Object& subject, const ReadingSpan& span, WallTime now) {
  auto original = Parse<metav1::ObjectMeta>(subject.metadata().bytes());
  Metrics metrics;
  metav1::ObjectMeta& metadata = *metrics.mutable_metadata();
  metadata.set_name(original.name());
  metadata.set_namespace_(original.namespace_());
  metadata.mutable_labels()->Swap(original.mutable_labels());
  SetTime(metadata.mutable_creation_timestamp(), now);
  SetTime(metrics.mutable_timestamp(), span.end);
  metrics.mutable_window()->set_duration(std::chrono::nanoseconds(span.length).count());
  return metrics;
}

// These two return nothing if there is no reading.

std::string EncodeNode(const Object& node, const State& state, const Meter& meter, WallTime now) {
  const std::optional<NodeReading> reading = meter.ReadNode(node, state, now);
  if (!reading) return {};
  auto metrics = MetricsOf<metricsv1beta1::NodeMetrics>(node, reading->span, now);
  SetUsage(metrics.mutable_usage(), reading->use);
  return metrics.SerializeAsString();
}

std::string EncodePod(const Object& pod, const Meter& meter, WallTime now) {
  const std::optional<PodReading> reading = meter.ReadPod(pod, now);
  if (!reading) return {};
  auto metrics = MetricsOf<metricsv1beta1::PodMetrics>(pod, reading->span, now);
  for (const ContainerReading& container : reading->containers) {
    metricsv1beta1::ContainerMetrics& entry = *metrics.add_containers();
    entry.set_name(container.name);
    SetUsage(entry.mutable_usage(), container.use);
  }
  return metrics.SerializeAsString();
}

}  // namespace

absl::StatusOr<HttpResponse> AnswerFromMeter(const Call& call, const State& state,
                                             const Meter* meter, WallTime now) {
  const Resource& resource = *call.target.resource;
  // A reading has the name and labels of its pod or node, so it is those that are selected.
  const Call about_subjects{.url = call.url,
                            .target = {.resource = FindResource(state, "v1", resource.plural),
                                       .namespace_name = call.target.namespace_name,
                                       .name = call.target.name}};
  ASSIGN_OR_RETURN(const Selection selection, Selection::Of(about_subjects));
  std::vector<ObjectPtr> items;
  selection.Scan(state, {}, [&](const ObjectPtr& subject) {
    if (meter == nullptr) return false;
    std::string bytes = resource.is_namespaced ? EncodePod(*subject, *meter, now)
                                               : EncodeNode(*subject, state, *meter, now);
    if (!bytes.empty()) items.push_back(std::make_shared<Object>("", std::move(bytes)));
    return true;
  });
  if (call.target.name.empty()) return ListResponse(call.format, resource, {}, std::move(items));
  if (items.empty()) return NotFound(resource.About(call.target.name));
  return ObjectResponse(200, call.format, resource, *items.front());
}

}  // namespace muster
