#include "controller/plan/workloads.h"

#include "controller/plan/node_template.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/schema/proto/batch_v1.pb.h"
#include "store/state/index.h"
#include "store/write/foreign.h"

namespace muster {
namespace {

using corev1::Pod;

struct Blueprint {
  corev1::PodTemplateSpec pod;
  int64_t replicas = 1;
};

template <typename Spec>
Blueprint Replicated(const Spec& spec) {
  return {spec.template_(), spec.has_replicas() ? spec.replicas() : 1};
}

Blueprint AtOnce(const batchv1::JobSpec& job) {
  const int32_t parallelism = job.has_parallelism() ? job.parallelism() : 1;
  return {job.template_(),
          job.has_completions() ? std::min(parallelism, job.completions()) : parallelism};
}

std::optional<Blueprint> BlueprintOf(const Object& object, Site& site) {
  if (object.Is("deployments.apps"))
    return Replicated(Parse<appsv1::Deployment>(object.bytes).spec());
  if (object.Is("replicasets.apps"))
    return Replicated(Parse<appsv1::ReplicaSet>(object.bytes).spec());
  if (object.Is("replicationcontrollers"))
    return Replicated(Parse<corev1::ReplicationController>(object.bytes).spec());
  if (object.Is("jobs.batch")) return AtOnce(Parse<batchv1::Job>(object.bytes).spec());
  if (object.Is("cronjobs.batch"))
    return AtOnce(Parse<batchv1::CronJob>(object.bytes).spec().job_template().spec());
  if (object.Is("statefulsets.apps")) {
    const auto set = Parse<appsv1::StatefulSet>(object.bytes);
    if (!set.spec().volume_claim_templates().empty())
      site.Note(Concat("The claim templates of statefulset/", object.name(), " are not modelled."));
    return Replicated(set.spec());
  }
  if (!object.Is(kPods)) return std::nullopt;
  const auto pod = Parse<Pod>(object.bytes);
  Blueprint blueprint;
  *blueprint.pod.mutable_metadata() = pod.metadata();
  *blueprint.pod.mutable_spec() = pod.spec();
  return blueprint;
}

// Runs the steps of admission that bear on placement: limit ranges, priority and runtime class.
absl::StatusOr<ObjectPtr> Admitted(Pod pod, const State& cluster) {
  DefaultPod(pod);
  corev1::PodSpec& spec = *pod.mutable_spec();
  spec.clear_scheduling_gates();
  spec.clear_priority();  // A pod that was read from a cluster has these.
  spec.clear_preemption_policy();
  spec.set_service_account_name("default");
  spec.set_automount_service_account_token(false);
  State state = cluster;
  const std::string account =
      Key{"serviceaccounts", pod.metadata().namespace_(), "default"}.ToString();
  state.Set(account, std::make_shared<Object>(account));

  const RuleOptions options{.allow_privileged = true};
  Random random(0);
  ReadSet reads;
  Context context({state, options, WallTime(), random}, reads);
  RETURN_IF_ERROR(FurnishNewPod(pod, context));
  FinishNewPod(pod, context.now());
  std::vector<Cause> causes;
  ValidatePodSpec(spec, options, Path(causes)["spec"]);
  if (!causes.empty()) return BadInput("{}: {}", causes.front().field, causes.front().message);
  return WithoutPreemption(
      {Key{kPods, pod.metadata().namespace_(), pod.metadata().name()}.ToString(),
       pod.SerializeAsString()});
}

// Default spreading goes by a pod's controller, of which it reads only the selector.
void GiveController(const Object& workload, Pod& pod, Site& site) {
  const bool is_old_kind = workload.Is("replicationcontrollers");
  if (!is_old_kind && !Key::Parse(workload.key).resource.ends_with(".apps")) return;
  metav1::OwnerReference& owner = *pod.mutable_metadata()->add_owner_references();
  owner.set_controller(true);
  owner.set_api_version(is_old_kind ? "v1" : "apps/v1");
  owner.set_kind(is_old_kind ? "ReplicationController" : "ReplicaSet");
  owner.set_name(workload.key);
  site.Put(std::make_shared<Object>(Groups::ControllerKeyOf(pod.metadata()), workload.bytes));
}

Pod PodOf(const Object& workload, const corev1::PodTemplateSpec& pod_template) {
  Pod pod;
  metav1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_name(std::string(workload.name()));
  metadata.set_namespace_(std::string(workload.metadata().namespace_name()));
  metadata.mutable_creation_timestamp()->set_seconds(kLastSecondOfYear9999);
  *metadata.mutable_labels() = pod_template.metadata().labels();
  *pod.mutable_spec() = pod_template.spec();
  pod.mutable_spec()->clear_node_name();
  return pod;
}

std::string TitleOf(const Object& object) {
  return Concat(Lower(ResourceOf(object)->type->name), "/", object.name());
}

absl::StatusOr<PlannedWorkload> PlanFor(const Object& workload, const Blueprint& blueprint,
                                        Site& site) {
  if (blueprint.replicas < 0 || blueprint.replicas > kMaxPlannedPods)
    return BadInput("from 0 to {} replicas can be planned", kMaxPlannedPods);
  Pod pod = PodOf(workload, blueprint.pod);
  if (!blueprint.pod.spec().node_name().empty())
    site.Note(Concat("The nodeName of ", TitleOf(workload), " is passed over."));
  const auto is_ephemeral = [](const corev1::Volume& each) {
    return each.source().has_ephemeral();
  };
  for (corev1::Volume& volume : *pod.mutable_spec()->mutable_volumes()) {
    if (!is_ephemeral(volume)) continue;
    site.Note(Concat("The ephemeral volumes of ", TitleOf(workload), " are not modelled."));
    volume.mutable_source()->Clear();
    volume.mutable_source()->mutable_empty_dir();
  }
  GiveController(workload, pod, site);
  ASSIGN_OR_RETURN(ObjectPtr admitted, Admitted(std::move(pod), site.state()));
  return PlannedWorkload{TitleOf(workload), std::move(admitted), blueprint.replicas};
}

}  // namespace

ObjectPtr PlannedWorkload::Copy(int64_t number) const {
  // No real name has a space, and workloads of two kinds may share one.
  const std::string key = fmt::format("{} ({} {})", pod->key, Cut(name, '/').first, number + 1);
  return std::make_shared<Object>(key, pod->bytes);
}

absl::StatusOr<std::vector<PlannedWorkload>> ApplyToSite(Site& site, std::vector<Json> manifests,
                                                         const std::string& namespace_name) {
  std::vector<std::pair<ObjectPtr, Blueprint>> blueprints;
  StringSet seen;
  for (Json& manifest : manifests) {
    const Resource* resource = BuiltinFor(manifest["apiVersion"].text(), manifest["kind"].text());
    Json& metadata = manifest.Slot("metadata");
    if (metadata["name"].is_null())
      metadata.Slot("name") = fmt::format("unnamed-{}", seen.size() + 1);
    if (metadata["namespace"].is_null() && (resource == nullptr || resource->is_namespaced))
      metadata.Slot("namespace") = namespace_name;
    ASSIGN_OR_RETURN(const ObjectPtr object,
                     ReadForeign(site.state(), manifest, {.fills_defaults = true}));
    if (!seen.insert(object->key).second) return BadInput("{} is given twice", Quoted(object->key));
    if (std::optional<Blueprint> blueprint = BlueprintOf(*object, site)) {
      blueprints.emplace_back(object, *std::move(blueprint));
    } else if (Site::Reads(Key::Parse(object->key).resource) && !object->Is(kNodes)) {
      site.Put(object);
    } else if (resource == nullptr) {
      site.Note(
          Concat("Any pods that a ", manifest["kind"].text(), " would make are not modelled."));
    }
  }
  std::vector<PlannedWorkload> workloads;
  for (const auto& [object, blueprint] : blueprints) {
    absl::StatusOr<PlannedWorkload> workload = PlanFor(*object, blueprint, site);
    if (!workload.ok()) return Failure("{}: {}", TitleOf(*object), MessageOf(workload.status()));
    workloads.push_back(*std::move(workload));
  }
  return workloads;
}

std::vector<PlannedWorkload> DaemonsOf(Site& site) {
  std::vector<PlannedWorkload> daemons;
  for (const ObjectPtr& set : site.state().List("daemonsets.apps/")) {
    if (set->metadata().is_terminating()) continue;
    absl::StatusOr<ObjectPtr> pod = Admitted(
        PodOf(*set, Parse<appsv1::DaemonSet>(set->bytes).spec().template_()), site.state());
    pod.ok() ? daemons.push_back({TitleOf(*set), *std::move(pod)})
             : site.Note(Concat(TitleOf(*set), " is left out: ", MessageOf(pod.status())));
  }
  return daemons;
}

ObjectPtr WithoutPreemption(const Object& pod) {
  const std::string spec = WithField(BytesAt(pod.bytes, {Pod::kSpecFieldNumber}),
                                     corev1::PodSpec::kPreemptionPolicyFieldNumber, "Never");
  return std::make_shared<Object>(pod.key, WithField(pod.bytes, Pod::kSpecFieldNumber, spec),
                                  pod.revision);
}

}  // namespace muster
