#include "controller/metering/kubelet_meter.h"

#include <cmath>

#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

using Counters = KubeletReport::Counters;

// Of a node or a container.
struct Gauge {
  Gauge After(const Counters& next) const {
    if (!last.cpu_seconds || !next.cpu_seconds || !next.memory_bytes ||
        next.started != last.started || next.at < last.at || *next.cpu_seconds < *last.cpu_seconds)
      return {next};
    if (next.at == last.at) return *this;  // The kubelet has not measured again.
    constexpr double kMostCores = 1e5;
    const Duration window = next.at - last.at;
    const double cores =
        (*next.cpu_seconds - *last.cpu_seconds) / std::chrono::duration<double>(window).count();
    return {next, NodeReading{{next.at, window},
                              {std::llround(std::min(cores, kMostCores) * 1e9),
                               std::llround(*next.memory_bytes)}}};
  }

  Counters last;
  std::optional<NodeReading> reading;
};

using ContainerGauges = std::map<std::string, Gauge>;

ContainerGauges GaugesAfter(const ContainerGauges& before, const Object& pod,
                            const KubeletReport::Containers& reported) {
  ContainerGauges after;
  const auto spec = Parse<corev1::PodSpec>(BytesAt(pod.bytes, {corev1::Pod::kSpecFieldNumber}));
  ForEachContainer(spec, [&](const corev1::Container& container) {
    const auto counters = reported.find(container.name());
    if (counters == reported.end() || !counters->second.cpu_seconds) return;
    const auto old = before.find(container.name());
    after[container.name()] = (old != before.end() ? old->second : Gauge()).After(counters->second);
  });
  return after;
}

}  // namespace

struct KubeletMeter::Gauges {
  const ContainerGauges& Of(const Object& pod) const {
    static const ContainerGauges kNone;
    const auto at = pods.find(pod.metadata().uid());
    return at != pods.end() ? at->second : kNone;
  }

  Gauge node;
  StringMap<ContainerGauges> pods;  // By uid.
};

void KubeletMeter::Record(std::string_view node, const KubeletReport& report, const State& state) {
  const std::shared_ptr<const Gauges> before = GaugesOf(node);
  auto after = std::make_shared<Gauges>();
  after->node = before->node.After(report.node);
  for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(node))) {
    if (const auto reported = report.pods.find(pod->key); reported != report.pods.end())
      after->pods[pod->metadata().uid()] = GaugesAfter(before->Of(*pod), *pod, reported->second);
  }
  const std::scoped_lock lock(mutex_);
  nodes_[node] = std::move(after);
}

void KubeletMeter::KeepOnly(const StringSet& nodes) {
  const std::scoped_lock lock(mutex_);
  absl::erase_if(nodes_, [&](const auto& entry) { return !nodes.contains(entry.first); });
}

std::optional<NodeReading> KubeletMeter::ReadNode(const Object& node, const State& /*state*/,
                                                  WallTime /*now*/) const {
  return GaugesOf(node.name())->node.reading;
}

std::optional<PodReading> KubeletMeter::ReadPod(const Object& pod, WallTime /*now*/) const {
  const std::shared_ptr<const Gauges> gauges = GaugesOf(NodeOfPod(pod.bytes));
  PodReading reading;
  for (const auto& [name, gauge] : gauges->Of(pod)) {
    // A sum that lacks a container would mislead an autoscaler.
    if (!gauge.reading) return std::nullopt;
    if (reading.containers.empty() || gauge.reading->span.end < reading.span.end)
      reading.span = gauge.reading->span;
    reading.containers.push_back({name, gauge.reading->use});
  }
  return reading.containers.empty() ? std::nullopt : std::optional(std::move(reading));
}

std::shared_ptr<const KubeletMeter::Gauges> KubeletMeter::GaugesOf(std::string_view node) const {
  static const auto kNone = std::make_shared<const Gauges>();
  const std::scoped_lock lock(mutex_);
  const auto at = nodes_.find(node);
  return at != nodes_.end() ? at->second : kNone;
}

}  // namespace muster
