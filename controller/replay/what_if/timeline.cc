#include "controller/replay/what_if/timeline.h"

#include "controller/scheduler/model/pod_class.h"
#include "store/codec/protobuf.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

void Timeline::NoteNode(Duration at, const Event& change) {
  Step step{.at = at,
            .kind = change.after() != nullptr ? Step::Kind::kNodeIs : Step::Kind::kNodeGoes,
            .node = NumberOf(change.object->name())};
  const auto node = Parse<corev1::Node>(change.object->bytes);
  for (const auto& entry : node.status().allocatable()) {
    const Quantity amount = Quantity::Of(entry.value().text());
    if (entry.key() == kCpu) step.allocatable.cpu_millis = static_cast<double>(amount.Millis());
    if (entry.key() == kMemory) step.allocatable.memory_bytes = static_cast<double>(amount.Units());
    if (IsGpu(entry.key())) step.allocatable.gpus += static_cast<double>(amount.Units());
  }
  steps_.push_back(step);
}

}  // namespace muster
