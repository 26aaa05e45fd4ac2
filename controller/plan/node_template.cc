#include "controller/plan/node_template.h"

#include "controller/scheduler/policy/policy.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

// These tell how one machine is doing, and not what kind it is.
bool IsPassing(const corev1::Taint& taint) {
  return taint.key().starts_with("node.kubernetes.io/") ||
         IsOneOf(taint.key(), {"node.cloudprovider.kubernetes.io/uninitialized",
                               "ToBeDeletedByClusterAutoscaler",
                               "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted"});
}

}  // namespace

absl::StatusOr<ObjectPtr> ReadNodeTemplate(const Json& manifest) {
  if (manifest["kind"].text() != "Node")
    return BadInput("a node template must be of the kind Node");
  ASSIGN_OR_RETURN(const Decoded decoded, FromTree(TypeOf<corev1::Node>(), manifest));
  auto node = Parse<corev1::Node>(decoded.bytes);
  ResourceList& allocatable = *node.mutable_status()->mutable_allocatable();
  if (allocatable.empty()) allocatable = node.status().capacity();
  if (allocatable.empty())
    return BadInput("the node template has no resources in status.capacity or status.allocatable");
  if (Lookup(allocatable, "pods") == nullptr) Slot(&allocatable, "pods").set_text("110");
  return std::make_shared<Object>("", node.SerializeAsString());
}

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
  *node.mutable_status()->mutable_allocatable() = old.status().allocatable();
  return std::make_shared<Object>(Key{kNodes, "", name}.ToString(), node.SerializeAsString());
}

}  // namespace muster
