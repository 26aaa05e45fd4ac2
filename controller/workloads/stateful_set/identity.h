// What a StatefulSet's pod has by its ordinal: a name, a host name and claims.
#pragma once

#include "controller/runtime/reconciler.h"
#include "store/schema/proto/apps_v1.pb.h"

namespace muster {

// Nothing if that is not a name of the set's pods.
std::optional<int64_t> OrdinalOf(std::string_view set, std::string_view pod);

class Identities {
 public:
  // All must outlive this object.
  Identities(const Object& object, const appsv1::StatefulSet& set, const State& state)
      : object_(object), set_(set), state_(state) {}

  corev1::Pod NewPod(int64_t ordinal, const corev1::PodTemplateSpec& from,
                     std::string_view revision) const;

  // Adds the creation of those that are missing. Returns false if one is on its way out, so that
  // a new pod must wait for it to be made anew.
  bool PlanClaims(int64_t ordinal, Plan& plan) const;

  // Gives the pod's claims the owner with which the retention policy has them deleted, or none.
  void PlanClaimOwners(int64_t ordinal, const Object& pod, bool is_surplus, Plan& plan) const;

 private:
  std::string PodName(int64_t ordinal) const;
  std::string ClaimName(const corev1::PersistentVolumeClaim& from, int64_t ordinal) const;
  const ObjectPtr& FindClaim(const corev1::PersistentVolumeClaim& from, int64_t ordinal) const;

  const Object& object_;
  const appsv1::StatefulSet& set_;
  const State& state_;
};

}  // namespace muster
