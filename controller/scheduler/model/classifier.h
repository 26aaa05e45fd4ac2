#pragma once

#include "controller/scheduler/model/pod_class.h"

namespace muster {

// Finds a pod's class without parsing the pod, unless the class is new. Equal pods get the same
// class for as long as anybody holds it.
class Classifier {
 public:
  const ClassifiedPod& Classify(const ObjectPtr& pod);

 private:
  // By the encoding of just those fields that matter.
  template <typename Part>
  class Known {
   public:
    // Returns the part whose key `add_key` adds, having had it made if need be.
    template <typename AddKey, typename Make>
    std::shared_ptr<const Part> Intern(AddKey add_key, Make make);

   private:
    StringMap<std::shared_ptr<const Part>> parts_;
    size_t kept_ = 0;  // When the unused ones were last dropped.
  };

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
