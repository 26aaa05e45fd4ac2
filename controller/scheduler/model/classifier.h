#pragma once

#include "controller/scheduler/model/pod_class.h"

namespace muster {

// Finds a pod's class without parsing the pod, unless the class is new. It forgets now and then,
// so equal pods may come to have two classes; that costs time, and changes no decision.
class Classifier {
 public:
  const ClassifiedPod& Classify(const ObjectPtr& pod);

 private:
  // By the encoding of just those fields that matter.
  template <typename Part>
  using Known = StringMap<std::shared_ptr<const Part>>;

  PodClass MakeClass(std::string_view pod);

  Known<PodClass> classes_;
  Known<Demand> demands_;
  Known<Constraints> constraints_;
  Known<Identity> identities_;
  Known<Relations> relations_;
  uint64_t last_id_ = 0;
  ClassifiedPod last_;  // Several observers ask about the same event.
};

}  // namespace muster
