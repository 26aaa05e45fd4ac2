#pragma once

#include "controller/scheduler/model/node_terms.h"
#include "store/schema/proto/apps_v1.pb.h"

namespace muster {

// A DaemonSet's pod: what it is, and on which nodes it belongs.
class Daemon {
 public:
  enum class Fit : uint8_t { kUnwanted, kMayStay, kWanted };

  // `object` must outlive this. `hash` is that of the set's template.
  Daemon(const Object& object, const appsv1::DaemonSet& set, std::string_view hash);

  Fit FitOn(const Object& node) const;
  corev1::Pod PodFor(std::string_view node) const;
  bool IsUpdated(const Object& pod) const;

 private:
  const Object& object_;
  corev1::PodTemplateSpec template_;
  Selector node_selector_;
  NodeAffinity affinity_;
};

// The node to which the pod is bound or, until then, pinned.
std::string NodeOfDaemon(const Object& pod);

}  // namespace muster
