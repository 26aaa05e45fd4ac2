#pragma once

#include "controller/runtime/pod_selections.h"
#include "controller/runtime/reconciler.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"
#include "store/value/well_known.h"

namespace muster {

inline constexpr std::string_view kSkipMirrorLabel = "endpointslice.kubernetes.io/skip-mirror";

using EndpointPorts = Repeated<corev1::EndpointPort>;

// A pod as one address of a Service.
struct Backend {
  corev1::EndpointAddress address;
  EndpointPorts ports;  // Those of the Service that the pod has.
  bool is_serving = false;
  bool is_terminating = false;
};

bool HasSelector(const corev1::Service& service);

// The labels of the Service's Endpoints and slices.
Labels LabelsBehind(const corev1::Service& service);

// A controller that is woken, by the key of a Service, when it or its pods change.
class BackendWatcher : public Reconciler {
 protected:
  using Reconciler::Reconciler;

  // `ip_version` is 4 or 6.
  std::vector<Backend> BackendsOf(const Object& object, const corev1::Service& service,
                                  int ip_version, const State& state, Plan& plan);

  void WakeServicesOf(const Object& pod);

 private:
  // Hears of all but pods.
  virtual void NoticeOther(const Event& event, const State& state) = 0;
  void Notice(const Event& event, const State& state) final;

  PodSelections selections_;
};

}  // namespace muster
