#include "controller/autoscaling/replica_need.h"

#include <cmath>

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using corev1::Pod;

struct Gauge {
  std::string_view resource;
  std::string_view container;  // Or empty for all of them.
  const autoscalingv2::MetricTarget& target;

  bool is_relative() const { return !target.has_average_value(); }
};

// Of several pods, in thousandths.
struct Load {
  Load operator+(const Load& other) const {
    return {pods + other.pods, use + other.use, requests + other.requests};
  }

  double pods = 0;
  double use = 0;
  double requests = 0;
};

double Utilization(const Load& load) { return std::floor(load.use * 100 / load.requests); }
double Average(const Load& load) { return std::floor(load.use / load.pods); }
double Millis(const util::Quantity& amount) {
  return static_cast<double>(Quantity::Of(amount.text()).Millis());
}

double Ratio(const Load& load, const Gauge& gauge) {
  return gauge.is_relative() ? Utilization(load) / gauge.target.average_utilization()
                             : Average(load) / Millis(gauge.target.average_value());
}

bool IsTolerable(double ratio) { return ratio >= 0.9 && ratio <= 1.1; }

absl::StatusOr<double> RequestOf(const Pod& pod, const Gauge& gauge) {
  if (!gauge.is_relative()) return 0;
  if (const auto* whole = Lookup(pod.spec().resources().requests(), gauge.resource);
      whole != nullptr && gauge.container.empty())
    return Millis(*whole);
  double sum = 0;
  for (const auto* containers : {&pod.spec().containers(), &pod.spec().init_containers()}) {
    for (const corev1::Container& each : *containers) {
      if ((containers != &pod.spec().containers() && !IsSidecar(each)) ||
          !IsOneOf(gauge.container, {"", each.name()}))
        continue;
      const util::Quantity* request = Lookup(each.resources().requests(), gauge.resource);
      if (request == nullptr) {
        return Failure("missing request for {} in container {} of Pod {}", gauge.resource,
                       each.name(), pod.metadata().name());
      }
      sum += Millis(*request);
    }
  }
  return sum;
}

std::optional<double> UseOf(const PodReading& reading, const Gauge& gauge) {
  std::optional<double> sum;
  for (const auto& [name, use] : reading.containers) {
    if (!IsOneOf(gauge.container, {"", name})) continue;
    sum = sum.value_or(0) + (gauge.resource == "cpu"
                                 ? std::ceil(static_cast<double>(use.cpu_nanos) / kNanosPerMilli)
                                 : static_cast<double>(use.memory_bytes) * 1000);
  }
  return sum;
}

// The cpu that a pod uses to start says nothing of its load.
bool IsWarmingUp(const Pod& pod, const ReadingSpan& span, WallTime now) {
  const auto* ready = FindCondition(pod.status().conditions(), "Ready");
  if (ready == nullptr || !pod.status().has_start_time()) return true;
  const WallTime start = TimeOf(pod.status().start_time());
  const WallTime change = TimeOf(ready->last_transition_time());
  if (now < start + 5min) return ready->status() == "False" || span.end < change + span.length;
  return ready->status() == "False" && change < start + 30s;
}

struct Survey {
  Load measured;
  Load unmeasured;
  Load starting;
};

absl::StatusOr<Survey> Measure(const Gauge& gauge, const std::vector<ObjectPtr>& pods,
                               const Meter& meter, WallTime now) {
  Survey survey;
  bool has_readings = false;
  for (const ObjectPtr& object : pods) {
    const auto pod = Parse<Pod>(object->bytes);
    if (pod.metadata().has_deletion_timestamp() || pod.status().phase() == "Failed") continue;
    ASSIGN_OR_RETURN(const double request, RequestOf(pod, gauge));
    const std::optional<PodReading> reading = meter.ReadPod(*object, now);
    const std::optional<double> use = reading ? UseOf(*reading, gauge) : std::nullopt;
    has_readings |= use.has_value();
    if (pod.status().phase() == "Pending" ||
        (reading && gauge.resource == "cpu" && IsWarmingUp(pod, reading->span, now))) {
      survey.starting = survey.starting + Load{1, 0, request};
    } else {
      Load& group = use ? survey.measured : survey.unmeasured;
      group = group + Load{1, use.value_or(0), request};
    }
  }
  if (!has_readings) {
    return Failure(
        "unable to get metrics for resource {}: no metrics returned from resource metrics API",
        gauge.resource);
  }
  if (survey.measured.pods == 0)
    return Failure("did not receive metrics for targeted pods (pods might be unready)");
  if (gauge.is_relative() && survey.measured.requests == 0)
    return Failure("the pods request no {}", gauge.resource);
  return survey;
}

// The pods that were not measured are assumed to speak against the change.
double Wanted(Survey survey, const Gauge& gauge, double replicas) {
  const double ratio = Ratio(survey.measured, gauge);
  const bool grows = ratio > 1;
  if (survey.unmeasured.pods == 0 && (!grows || survey.starting.pods == 0))
    return IsTolerable(ratio) ? replicas : std::ceil(ratio * survey.measured.pods);
  if (!grows) {
    Load& unknown = survey.unmeasured;
    unknown.use = gauge.is_relative()
                      ? unknown.requests * std::max(gauge.target.average_utilization(), 100) / 100
                      : unknown.pods * Millis(gauge.target.average_value());
  }
  const Load all = survey.measured + survey.unmeasured + (grows ? survey.starting : Load());
  const double cautious = Ratio(all, gauge);
  const double wanted = std::ceil(cautious * all.pods);
  if (IsTolerable(cautious) || grows != (cautious > 1)) return replicas;
  return grows ? std::max(wanted, replicas) : std::min(wanted, replicas);
}

int64_t Bounded(double value, double most) { return static_cast<int64_t>(std::min(value, most)); }

}  // namespace

absl::StatusOr<ReplicaNeed> ReplicaNeedOf(const autoscalingv2::MetricSpec& metric, int64_t replicas,
                                          const std::vector<ObjectPtr>& pods, const Meter& meter,
                                          WallTime now) {
  const bool is_of_container = metric.type() == "ContainerResource";
  const auto& one = metric.container_resource();
  const Gauge gauge = is_of_container
                          ? Gauge{one.name(), one.container(), one.target()}
                          : Gauge{metric.resource().name(), "", metric.resource().target()};
  if (!IsOneOf(gauge.resource, {"cpu", "memory"}))
    return Failure("Muster scales on cpu and memory, and not on this {} metric", metric.type());
  const absl::StatusOr<Survey> survey = Measure(gauge, pods, meter, now);
  RETURN_IF_ERROR(Within(
      Concat("failed to get ", gauge.resource, gauge.is_relative() ? " utilization" : " usage"),
      survey.status()));

  ReplicaNeed need{Bounded(Wanted(*survey, gauge, static_cast<double>(replicas)), INT32_MAX),
                   Concat(gauge.resource, is_of_container ? " container" : "", " resource",
                          gauge.is_relative() ? " utilization (percentage of request)" : "")};
  const auto show = [&](auto& status) {
    status.set_name(std::string(gauge.resource));
    const int64_t millis = Bounded(Average(survey->measured), 9e18);
    status.mutable_current()->mutable_average_value()->set_text(
        (gauge.resource == "memory" && millis % 1000 == 0
             ? Quantity::FromUnits(millis / 1000, Quantity::Format::kBinary)
             : Quantity::FromMillis(millis))
            .ToString());
    if (gauge.is_relative()) {
      status.mutable_current()->set_average_utilization(
          static_cast<int32_t>(Bounded(Utilization(survey->measured), INT32_MAX)));
    }
  };
  need.status.set_type(metric.type());
  is_of_container ? show(*need.status.mutable_container_resource())
                  : show(*need.status.mutable_resource());
  if (is_of_container) need.status.mutable_container_resource()->set_container(one.container());
  return need;
}

}  // namespace muster
