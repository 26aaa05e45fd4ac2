#include "controller/replay/node_template.h"

#include "controller/scheduler/policy/policy.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr int64_t kLastSecondOfYear9999 = 253'402'300'799;

// These tell how one machine is doing, and not what kind it is.
bool IsPassing(const corev1::Taint& taint) {
  return taint.key().starts_with("node.kubernetes.io/") ||
         IsOneOf(taint.key(), {"node.cloudprovider.kubernetes.io/uninitialized",
                               "ToBeDeletedByClusterAutoscaler",
                               "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted"});
}

}  // namespace

ObjectPtr NodeLike(const Object& model, std::string_view name) {
  const auto old = Parse<corev1::Node>(model.bytes);
  corev1::Node node;
  metav1::ObjectMeta& metadata = *node.mutable_metadata();
  metadata.set_name(std::string(name));
  metadata.mutable_creation_timestamp()->set_seconds(kLastSecondOfYear9999);
  *metadata.mutable_labels() = old.metadata().labels();
  Slot(metadata.mutable_labels(), kHostnameLabel) = name;
  *node.mutable_spec()->mutable_taints() = old.spec().taints();
  EraseIf(node.mutable_spec()->mutable_taints(), IsPassing);
  *node.mutable_status()->mutable_allocatable() =
      old.status().allocatable().empty() ? old.status().capacity() : old.status().allocatable();
  return std::make_shared<Object>(Key{kNodes, "", name}.ToString(), node.SerializeAsString());
}

}  // namespace muster
