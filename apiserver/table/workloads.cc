// The printers for pods, and for the kinds that make and scale them.
#include "apiserver/table/cells.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/schema/proto/autoscaling_v2.pb.h"
#include "store/schema/proto/batch_v1.pb.h"

namespace muster {
namespace {

std::string NamesOf(const corev1::PodTemplateSpec& pod) {
  return JoinEach(pod.spec().containers(), &corev1::Container::name);
}
std::string ImagesOf(const corev1::PodTemplateSpec& pod) {
  return JoinEach(pod.spec().containers(), &corev1::Container::image);
}

// Adds the wide columns that workloads end with.
template <typename Spec>
Cells WithPods(Cells cells, const Spec& spec) {
  cells.insert(cells.end(), {NamesOf(spec.template_()), ImagesOf(spec.template_()),
                             SelectorCell(spec.selector())});
  return cells;
}

template <typename T>
std::string ReadyOf(const T& workload) {
  return fmt::format("{}/{}", workload.status().ready_replicas(), workload.spec().replicas());
}

template <typename T>
Cells ReplicaCells(const T& it, WallTime now) {
  return WithPods({it.metadata().name(), it.spec().replicas(), it.status().replicas(),
                   it.status().ready_replicas(), AgeOf(it, now)},
                  it.spec());
}

Cells DeploymentCells(const appsv1::Deployment& it, WallTime now) {
  return WithPods({it.metadata().name(), ReadyOf(it), it.status().updated_replicas(),
                   it.status().available_replicas(), AgeOf(it, now)},
                  it.spec());
}

Cells DaemonSetCells(const appsv1::DaemonSet& it, WallTime now) {
  const appsv1::DaemonSetStatus& status = it.status();
  return WithPods(
      {it.metadata().name(), status.desired_number_scheduled(), status.current_number_scheduled(),
       status.number_ready(), status.updated_number_scheduled(), status.number_available(),
       SelectorCell(it.spec().template_().spec().node_selector()), AgeOf(it, now)},
      it.spec());
}

std::string ControllerOf(const metav1::ObjectMeta& metadata) {
  for (const metav1::OwnerReference& owner : metadata.owner_references()) {
    if (!owner.controller()) continue;
    const auto [group, version] = Cut(owner.api_version(), '/');
    return Concat(Lower(owner.kind()), version.empty() ? "" : Concat(".", group), "/",
                  owner.name());
  }
  return "<none>";
}

std::string_view StateOf(const batchv1::Job& job) {
  for (const std::string_view type : {"Complete", "Failed"}) {
    if (IsTrue(job.status().conditions(), type)) return type;
  }
  if (job.metadata().has_deletion_timestamp()) return "Terminating";
  for (const std::string_view type : {"Suspended", "FailureTarget", "SuccessCriteriaMet"}) {
    if (IsTrue(job.status().conditions(), type)) return type;
  }
  return "Running";
}

Cells JobCells(const batchv1::Job& job, WallTime now) {
  const batchv1::JobSpec& spec = job.spec();
  const batchv1::JobStatus& status = job.status();
  std::string done =
      fmt::format("{}/{}", status.succeeded(), spec.has_completions() ? spec.completions() : 1);
  if (!spec.has_completions() && spec.parallelism() > 1)
    done += fmt::format(" of {}", spec.parallelism());
  const WallTime end = status.has_completion_time() ? TimeOf(status.completion_time()) : now;
  return WithPods({job.metadata().name(), StateOf(job), done,
                   status.has_start_time() ? Since(status.start_time(), end) : "", AgeOf(job, now)},
                  spec);
}

Cells CronJobCells(const batchv1::CronJob& it, WallTime now) {
  const batchv1::CronJobSpec& spec = it.spec();
  const batchv1::CronJobStatus& status = it.status();
  return WithPods(
      {it.metadata().name(), spec.schedule(), OrNone(spec.time_zone()),
       spec.suspend() ? "True" : "False", status.active_size(),
       status.has_last_schedule_time() ? Since(status.last_schedule_time(), now) : "<none>",
       AgeOf(it, now)},
      spec.job_template().spec());
}

// Such as "40%/80%": what was measured, and what is aimed at.
template <typename Source, typename Status>
std::string Reading(const Source& source, const Status& status) {
  const autoscalingv2::MetricTarget& target = source.target();
  const autoscalingv2::MetricValueStatus& current = status.current();
  const auto pair = [](bool is_known, std::string_view measured, std::string_view wanted) {
    return Concat(is_known ? measured : "<unknown>", "/", wanted);
  };
  if (target.has_average_value())
    return pair(current.has_average_value(), current.average_value().text(),
                target.average_value().text());
  if (!target.has_average_utilization())
    return pair(current.has_value(), current.value().text(), target.value().text());
  return pair(current.has_average_utilization(), fmt::format("{}%", current.average_utilization()),
              fmt::format("{}%", target.average_utilization()));
}

std::string MetricCell(const autoscalingv2::MetricSpec& metric,
                       const autoscalingv2::MetricStatus& status) {
  const auto of_resource = [](const auto& source, const auto& measured) {
    return Concat(source.name(), ": ", Reading(source, measured));
  };
  const auto of_total = [](const auto& source, const auto& measured) {
    return Concat(Reading(source, measured), source.target().has_average_value() ? " (avg)" : "");
  };
  if (metric.has_resource()) return of_resource(metric.resource(), status.resource());
  if (metric.has_container_resource())
    return of_resource(metric.container_resource(), status.container_resource());
  if (metric.has_object()) return of_total(metric.object(), status.object());
  if (metric.has_external()) return of_total(metric.external(), status.external());
  return Reading(metric.pods(), status.pods());
}

Cells AutoscalerCells(const autoscalingv2::HorizontalPodAutoscaler& it, WallTime now) {
  const auto& spec = it.spec();
  const auto& measured = it.status().current_metrics();
  ShortList targets(2);
  for (int i = 0; i < spec.metrics_size(); ++i)
    targets.Add(MetricCell(spec.metrics(i), i < measured.size()
                                                ? measured[i]
                                                : autoscalingv2::MetricStatus::default_instance()));
  return {it.metadata().name(),
          Concat(spec.scale_target_ref().kind(), "/", spec.scale_target_ref().name()),
          OrNone(targets.ToString(", ")),
          std::to_string(spec.min_replicas()),
          spec.max_replicas(),
          it.status().current_replicas(),
          AgeOf(it, now)};
}

}  // namespace

std::vector<Printer> WorkloadPrinters() {
  return {
      For<corev1::Pod>("Name,Ready,Status,Restarts,Age,IP*,Node*,Nominated Node*,Readiness Gates*",
                       PodCells),
      For<corev1::PodTemplate>("Name,Containers,Images,Pod Labels",
                               [](const auto& it, WallTime) -> Cells {
                                 return {it.metadata().name(), NamesOf(it.template_()),
                                         ImagesOf(it.template_()),
                                         SelectorCell(it.template_().metadata().labels())};
                               }),
      For<corev1::ReplicationController>(
          "Name,#Desired,#Current,#Ready,Age,Containers*,Images*,Selector*", ReplicaCells),
      For<appsv1::ReplicaSet>("Name,#Desired,#Current,#Ready,Age,Containers*,Images*,Selector*",
                              ReplicaCells),
      For<appsv1::Deployment>("Name,Ready,Up-to-date,Available,Age,Containers*,Images*,Selector*",
                              DeploymentCells),
      For<appsv1::DaemonSet>("Name,#Desired,#Current,#Ready,#Up-to-date,#Available,Node "
                             "Selector,Age,Containers*,Images*,Selector*",
                             DaemonSetCells),
      For<appsv1::StatefulSet>("Name,Ready,Age,Containers*,Images*",
                               [](const auto& it, WallTime now) -> Cells {
                                 return {it.metadata().name(), ReadyOf(it), AgeOf(it, now),
                                         NamesOf(it.spec().template_()),
                                         ImagesOf(it.spec().template_())};
                               }),
      For<appsv1::ControllerRevision>("Name,Controller,Revision,Age",
                                      [](const auto& it, WallTime now) -> Cells {
                                        return {it.metadata().name(), ControllerOf(it.metadata()),
                                                it.revision(), AgeOf(it, now)};
                                      }),
      For<batchv1::Job>("Name,Status,Completions,Duration,Age,Containers*,Images*,Selector*",
                        JobCells),
      For<batchv1::CronJob>(
          "Name,Schedule,Timezone,?Suspend,#Active,Last Schedule,Age,Containers*,Images*,Selector*",
          CronJobCells),
      For<autoscalingv2::HorizontalPodAutoscaler>(
          "Name,Reference,Targets,MinPods,MaxPods,Replicas,Age", AutoscalerCells),
  };
}

}  // namespace muster
