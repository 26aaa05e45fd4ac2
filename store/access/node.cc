// What a kubelet may read and write: its own Node, its pods, and what those pods refer to.
#include "store/access/access.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/resource_v1.pb.h"
#include "store/schema/proto/storage_v1.pb.h"
#include "store/state/index.h"
#include "store/value/api_error.h"
#include "store/value/entries.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

using corev1::Pod;

constexpr std::string_view kClaims = "persistentvolumeclaims";
constexpr std::string_view kVolumes = "persistentvolumes";

enum class Reach : uint8_t { kAny, kOwnName, kOwnLease, kOnOwnNode, kUsedByOwnPod };

struct Grant {
  std::string_view resource;  // With its group after a dot, and its subresource after a slash.
  std::string_view verbs;
  Reach reach;
};

// A write that reaches any object is narrowed by RestrictKubelet, which sees the object.
constexpr auto kGrants = std::to_array<Grant>({
    {"certificatesigningrequests.certificates.k8s.io", "create,get,list,watch", Reach::kAny},
    {"configmaps", "get,list,watch", Reach::kUsedByOwnPod},
    {"csidrivers.storage.k8s.io", "get,list,watch", Reach::kAny},
    {"csinodes.storage.k8s.io", "create", Reach::kAny},
    {"csinodes.storage.k8s.io", "get,update,patch,delete", Reach::kOwnName},
    {"endpoints", "get", Reach::kAny},
    {"events", "create,update,patch", Reach::kAny},
    {"events.events.k8s.io", "create,update,patch", Reach::kAny},
    {kLeases, "create,get,update,patch,delete", Reach::kOwnLease},
    {"localsubjectaccessreviews.authorization.k8s.io", "create", Reach::kAny},
    {kNodes, "create,update,patch", Reach::kAny},
    {kNodes, "get,list,watch", Reach::kOwnName},
    {"nodes/status", "update,patch", Reach::kAny},
    {kClaims, "get", Reach::kUsedByOwnPod},
    {"persistentvolumeclaims/status", "get,update,patch", Reach::kUsedByOwnPod},
    {kVolumes, "get", Reach::kUsedByOwnPod},
    {kPods, "create,delete", Reach::kAny},
    {kPods, "get,list,watch", Reach::kOnOwnNode},
    {"pods/eviction", "create", Reach::kAny},
    {"pods/status", "update,patch", Reach::kAny},
    {"resourceclaims.resource.k8s.io", "get", Reach::kUsedByOwnPod},
    {"resourceslices.resource.k8s.io", "create", Reach::kAny},
    {"resourceslices.resource.k8s.io", "get,list,watch,update,patch,delete,deletecollection",
     Reach::kOnOwnNode},
    {"runtimeclasses.node.k8s.io", "get,list,watch", Reach::kAny},
    {kSecrets, "get,list,watch", Reach::kUsedByOwnPod},
    {"serviceaccounts", "get", Reach::kUsedByOwnPod},
    {"serviceaccounts/token", "create", Reach::kUsedByOwnPod},
    {kServices, "get,list,watch", Reach::kAny},
    {"subjectaccessreviews.authorization.k8s.io", "create", Reach::kAny},
    {"tokenreviews.authentication.k8s.io", "create", Reach::kAny},
    {"volumeattachments.storage.k8s.io", "get", Reach::kOnOwnNode},
});

std::string StorageNameOf(const Access& access) {
  return Concat(access.resource, access.group.empty() ? "" : ".", access.group);
}

std::string_view NodeOf(std::string_view resource, std::string_view object) {
  if (resource == kPods) return NodeOfPod(object);
  if (resource == "resourceslices")
    return BytesAt(object, {resourcev1::ResourceSlice::kSpecFieldNumber,
                            resourcev1::ResourceSliceSpec::kNodeNameFieldNumber});
  return BytesAt(object, {storagev1::VolumeAttachment::kSpecFieldNumber,
                          storagev1::VolumeAttachmentSpec::kNodeNameFieldNumber});
}

using Mention = absl::FunctionRef<void(std::string_view resource, std::string_view namespace_name,
                                       std::string_view name)>;

// Volumes and variables of dozens of types refer to objects, but all under the same few keys.
void FindMentions(std::string_view key, const Json& value, std::string_view namespace_name,
                  Mention mention) {
  if (key == "metadata") return;  // A claim template's can hold any JSON.
  const std::string_view name = value.is_string() ? value.text() : value["name"].text();
  if (!name.empty()) {
    const std::string& own_namespace = value["namespace"].text();
    if (IsOneOf(key, {"secretName", "secret", "secretRef", "secretKeyRef", "imagePullSecrets",
                      "nodePublishSecretRef", "nodeStageSecretRef", "nodeExpandSecretRef"})) {
      mention(kSecrets, own_namespace.empty() ? namespace_name : own_namespace, name);
    }
    if (IsOneOf(key, {"configMap", "configMapRef", "configMapKeyRef"}))
      mention("configmaps", namespace_name, name);
    if (key == "claimName") mention(kClaims, namespace_name, name);
    if (key == "resourceClaimName") mention("resourceclaims", namespace_name, name);
    if (key == "serviceAccountName") mention("serviceaccounts", namespace_name, name);
  }
  for (const Json& item : value.items()) FindMentions(key, item, namespace_name, mention);
  for (const auto& member : value.members())
    FindMentions(member.key, member.value, namespace_name, mention);
}

void FindMentionsOfPod(std::string_view pod, Mention mention) {
  const MetadataView metadata(pod);
  const Json tree = ToTree(TypeOf<Pod>(), WithField(pod, MetadataView::kField, ""));
  FindMentions("", tree["spec"], metadata.namespace_name(), mention);
  for (const char* key : {"resourceClaimStatuses", "extendedResourceClaimStatus"})
    FindMentions("", tree["status"][key], metadata.namespace_name(), mention);
  for (const Json& volume : tree["spec"]["volumes"].items()) {
    if (volume.Find("ephemeral") != nullptr)
      mention(kClaims, metadata.namespace_name(),
              Concat(metadata.name(), "-", volume["name"].text()));
  }
}

bool IsUsedOn(const State& state, std::string_view node, const Access& access) {
  bool is_used = false;
  const auto compare = [&](std::string_view resource, std::string_view namespace_name,
                           std::string_view name) {
    is_used |= resource == access.resource && namespace_name == access.namespace_name &&
               name == access.name;
  };
  const auto follow = [&](std::string_view resource, std::string_view namespace_name,
                          std::string_view name) {
    compare(resource, namespace_name, name);
    const ObjectPtr claim =
        resource == kClaims ? state.Find(Key{kClaims, namespace_name, name}.ToString()) : nullptr;
    if (claim == nullptr) return;
    const ObjectPtr& volume = state.Find(
        Key{kVolumes, "", Parse<corev1::PersistentVolumeClaim>(claim->bytes).spec().volume_name()}
            .ToString());
    if (volume == nullptr) return;
    // A claim can name any volume, so it is the volume's word that counts.
    const Json spec = ToTree(TypeOf<corev1::PersistentVolume>(), volume->bytes)["spec"];
    if (spec["claimRef"]["name"].text() != name ||
        spec["claimRef"]["namespace"].text() != namespace_name)
      return;
    compare(kVolumes, "", volume->name());
    FindMentions("", spec, namespace_name, compare);
  };
  state.ScanTerm(PodsOnNode(node), {}, {}, [&](const ObjectPtr& pod) {
    FindMentionsOfPod(pod->bytes, follow);
    return !is_used;
  });
  return is_used;
}

bool Reaches(Reach reach, const State& state, std::string_view node, const Access& access) {
  switch (reach) {
    case Reach::kAny:
      return true;
    case Reach::kOwnName:
      return access.name == node;
    case Reach::kOwnLease:
      return access.namespace_name == "kube-node-lease" &&
             (access.name == node || access.verb == "create");
    case Reach::kUsedByOwnPod:
      return !access.name.empty() && IsUsedOn(state, node, access);
    case Reach::kOnOwnNode:
      break;
  }
  if (access.node == node) return true;
  const ObjectPtr& object =
      state.Find(Key{StorageNameOf(access), access.namespace_name, access.name}.ToString());
  return object != nullptr && NodeOf(access.resource, object->bytes) == node;
}

// Labels in Kubernetes' own domains can steer pods to a node, so a kubelet sets only these.
bool MayLabel(std::string_view key) {
  if (!Has(key, "/")) return true;
  const std::string domain = Concat(".", Cut(key, '/').first);
  if (!domain.ends_with(".kubernetes.io") && !domain.ends_with(".k8s.io")) return true;
  return domain.ends_with(".kubelet.kubernetes.io") || domain.ends_with(".node.kubernetes.io") ||
         IsOneOf(key, {"kubernetes.io/hostname", "kubernetes.io/arch", "kubernetes.io/os",
                       "beta.kubernetes.io/arch", "beta.kubernetes.io/os",
                       "beta.kubernetes.io/instance-type", kZoneLabel,
                       "topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone",
                       "failure-domain.beta.kubernetes.io/region"});
}

// Returns the first label that differs and that `may_change` refuses, or nothing.
template <typename MayChange>
std::string ChangedLabel(std::string_view old, std::string_view object, MayChange may_change) {
  const auto before = Parse<metav1::ObjectMeta>(MetadataView(old).bytes());
  const auto after = Parse<metav1::ObjectMeta>(MetadataView(object).bytes());
  for (const auto& [one, other] : {std::pair(&before, &after), std::pair(&after, &before)}) {
    for (const util::StringEntry& label : one->labels()) {
      const std::string* value = Lookup(other->labels(), label.key());
      if ((value == nullptr || *value != label.value()) && !may_change(label.key()))
        return label.key();
    }
  }
  return "";
}

template <typename T>
bool AreSame(const Repeated<T>& a, const Repeated<T>& b) {
  return std::ranges::equal(a, b, Equivalent<T>);
}

// These return what the kubelet may not do, or nothing.

std::string ObjectionToNode(std::string_view old, std::string_view object) {
  if (object.empty()) return "delete itself";
  if (const std::string label = ChangedLabel(old, object, MayLabel); !label.empty())
    return "set the label " + label;
  const auto before = Parse<corev1::Node>(old);
  const auto after = Parse<corev1::Node>(object);
  if (old.empty()) return "";
  if (!AreSame(before.spec().taints(), after.spec().taints())) return "change its taints";
  return AreSame(before.metadata().owner_references(), after.metadata().owner_references())
             ? ""
             : "change its owners";
}

std::string ObjectionToPodUpdate(std::string_view old, std::string_view object) {
  if (!ChangedLabel(old, object, [](std::string_view) { return false; }).empty())
    return "change a pod's labels";
  // These say which claims it may read.
  const auto before = Parse<corev1::PodStatus>(BytesAt(old, {Pod::kStatusFieldNumber}));
  const auto after = Parse<corev1::PodStatus>(BytesAt(object, {Pod::kStatusFieldNumber}));
  return AreSame(before.resource_claim_statuses(), after.resource_claim_statuses()) &&
                 Equivalent(before.extended_resource_claim_status(),
                            after.extended_resource_claim_status())
             ? ""
             : "change a pod's resource claim statuses";
}

std::string ObjectionToPod(std::string_view node, std::string_view old, std::string_view object) {
  if (NodeOfPod(old.empty() ? object : old) != node) return "write pods of other nodes";
  if (object.empty()) return "";
  if (!old.empty()) return ObjectionToPodUpdate(old, object);
  const auto metadata = Parse<metav1::ObjectMeta>(MetadataView(object).bytes());
  if (Lookup(metadata.annotations(), "kubernetes.io/config.mirror") == nullptr)
    return "create pods other than mirror pods";
  const auto is_itself = [&](const metav1::OwnerReference& owner) {
    return owner.kind() == "Node" && owner.name() == node && owner.controller();
  };
  if (metadata.owner_references_size() != 1 || !is_itself(metadata.owner_references(0)))
    return "create pods that it does not own";
  std::string objection;
  FindMentionsOfPod(object, [&](std::string_view resource, std::string_view, std::string_view) {
    objection = Concat("create pods that refer to ", resource);
  });
  return objection;
}

}  // namespace

bool KubeletMay(const State& state, std::string_view node, const Access& access) {
  const std::string resource =
      Concat(StorageNameOf(access), access.subresource.empty() ? "" : "/", access.subresource);
  return std::ranges::any_of(kGrants, [&](const Grant& grant) {
    return grant.resource == resource && Contains(Split(grant.verbs, ','), access.verb) &&
           Reaches(grant.reach, state, node, access);
  });
}

absl::Status RestrictKubelet(std::string_view node, const Access& access, std::string_view old,
                             std::string_view object) {
  const std::string resource = StorageNameOf(access);
  std::string objection;
  if (IsOneOf(resource, {kNodes, kLeases, "csinodes.storage.k8s.io"}) && access.name != node) {
    objection = "write those of other nodes";
  } else if (resource == kNodes) {
    objection = ObjectionToNode(old, object);
  } else if (resource == kPods) {
    objection = ObjectionToPod(node, old, object);
  } else if (resource == "resourceslices.resource.k8s.io" &&
             NodeOf(access.resource, old.empty() ? object : old) != node) {
    objection = "write slices of other nodes";
  }
  if (objection.empty()) return absl::OkStatus();
  return Forbidden({access.group, access.resource, access.name},
                   Concat("node ", Quoted(node), " is not allowed to ", objection));
}

}  // namespace muster
