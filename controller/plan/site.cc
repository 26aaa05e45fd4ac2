#include "controller/plan/site.h"

#include "controller/scheduler/model/pod_fields.h"
#include "store/codec/newer_fields.h"
#include "store/state/index.h"

namespace muster {

bool Site::Reads(std::string_view resource) {
  return Fleet::Reads(resource) ||
         IsOneOf(resource, {"daemonsets.apps", "limitranges", kPriorityClasses,
                            "runtimeclasses.node.k8s.io"});
}

Site::Site(State state) : state_(std::move(state)) {
  state_.Scan({}, {}, [&](const ObjectPtr& object) {
    if (!object->Is(kPods) || !IsBeingPreempted(*object)) fleet_.Observe({.object = object});
    return true;
  });
}

void Site::Put(const ObjectPtr& object) {
  state_.Set(object->key, object);
  fleet_.Observe({.object = object});
}

ClassifiedPod Site::Classify(const ObjectPtr& pod) {
  ClassifiedPod classified = fleet_.Classify(pod);
  NoteLimitsFor(classified);
  return classified;
}

void Site::NoteLimitsFor(const ClassifiedPod& pod) {
  const PodClass& pod_class = *pod.pod_class;
  if (pod_class.claims_resources)
    Note("Resource claims are not modelled, so their pods fit nowhere.");
  if (MayHaveNewerFields(pod.object->bytes))
    Note("Fields of pods that are newer than Kubernetes 1.34 are not modelled.");
  if (noted_constraints_.insert(pod_class.demand->constraints->id).second &&
      fleet_.policy().Find(pod_class.scheduler_name()) == nullptr) {
    Note(
        fmt::format("Pods of the scheduler {} are planned under the profile {}. Its own plugins "
                    "are not modelled.",
                    Quoted(pod_class.scheduler_name()), fleet_.policy().Usual().scheduler_name));
  }
}

}  // namespace muster
