// PersistentVolumes.
#include "store/rules/kinds/volume.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/rules/pod/disk_defaults.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/validate_parts.h"
#include "store/rules/resource_list.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using corev1::PersistentVolume;
using corev1::PersistentVolumeSource;
using corev1::PersistentVolumeSpec;

void DefaultSource(PersistentVolumeSource& source) {
  if (source.has_host_path()) Fill(source.mutable_host_path()->mutable_type(), "");
  DefaultDisk(source);
}

// The members that each kind of source cannot do without.
constexpr std::pair<std::string_view, std::string_view> kRequiredMembers[] = {
    {"awsElasticBlockStore", "volumeID"},
    {"azureDisk", "diskName,diskURI"},
    {"azureFile", "secretName,shareName"},
    {"cephfs", "monitors"},
    {"cinder", "volumeID"},
    {"csi", "volumeHandle"},
    {"flexVolume", "driver"},
    {"gcePersistentDisk", "pdName"},
    {"glusterfs", "endpoints,path"},
    {"hostPath", "path"},
    {"iscsi", "targetPortal,iqn"},
    {"local", "path"},
    {"nfs", "server,path"},
    {"photonPersistentDisk", "pdID"},
    {"portworxVolume", "volumeID"},
    {"quobyte", "registry,volume"},
    {"rbd", "monitors,image"},
    {"scaleIO", "gateway,system,volumeName"},
    {"storageos", "volumeName"},
    {"vsphereVolume", "volumePath"},
};

void ValidateNoAscent(std::string_view path, const Path& at) {
  if (Contains(Split(path, '/'), "..")) at.Invalid(path, "must not contain '..'");
}

void ValidateCsi(const corev1::CSIPersistentVolumeSource& csi, const Path& at) {
  ValidateDriverName(csi.driver(), at["driver"]);
  const auto check = [](const corev1::SecretReference& secret, const Path& here) {
    here["name"].PresentAndMatches(CheckDnsSubdomain, secret.name());
    here["namespace"].PresentAndMatches(CheckDnsLabel, secret.namespace_());
  };
  if (csi.has_controller_publish_secret_ref())
    check(csi.controller_publish_secret_ref(), at["controllerPublishSecretRef"]);
  if (csi.has_controller_expand_secret_ref())
    check(csi.controller_expand_secret_ref(), at["controllerExpandSecretRef"]);
  if (csi.has_node_publish_secret_ref())
    check(csi.node_publish_secret_ref(), at["nodePublishSecretRef"]);
  if (csi.has_node_expand_secret_ref())
    check(csi.node_expand_secret_ref(), at["nodeExpandSecretRef"]);
}

void ValidateSourceValues(const PersistentVolumeSource& source, const Path& at) {
  ValidateHostPath(source.host_path(), at["hostPath"]);
  ValidateNoAscent(source.local().path(), at["local.path"]);
  if (source.has_nfs() && !source.nfs().path().starts_with('/'))
    at["nfs.path"].Invalid(source.nfs().path(), "must be an absolute path");
  at["iscsi.lun"].Between(source.iscsi().lun(), 0, 255);
  if (source.has_fc() && source.fc().target_wwns().empty() && source.fc().wwids().empty())
    at["fc.targetWWNs"].Required("must specify either targetWWNs or wwids");
  if (source.has_csi()) ValidateCsi(source.csi(), at["csi"]);
}

void ValidateSource(const PersistentVolumeSource& source, const Path& at) {
  const Type& type = TypeOf<PersistentVolumeSource>();
  const std::string bytes = source.SerializeAsString();
  if (bytes.empty()) return at.Required("must specify a volume type");
  int count = 0;
  for (const WireField& given : WireFields(bytes)) {
    const Field& field = type.fields[type.IndexOf(given.number)];
    const Path here = at[field.name];
    if (++count > 1) {
      here.Forbidden("may not specify more than 1 volume type");
      continue;
    }
    for (const auto& [name, members] : kRequiredMembers) {
      if (name != field.name) continue;
      for (const std::string_view member : Split(members, ',')) {
        if (FindField(given.bytes, field.type->Find(member)->number).number == 0)
          here[member].Required();
      }
    }
  }
  if (count == 1) ValidateSourceValues(source, at);
}

void ValidateNodeAffinity(const corev1::VolumeNodeAffinity& affinity, const Path& at) {
  if (!affinity.has_required()) return at.Required("must specify required node constraints");
  ValidateNodeTerms(affinity.required(), at);
}

void ValidateInline(const PersistentVolumeSpec& spec, const Path& at) {
  constexpr std::string_view kNotInline = "may not be specified for an inline volume";
  if (spec.has_claim_ref()) at["claimRef"].Forbidden(kNotInline);
  if (!spec.capacity().empty()) at["capacity"].Forbidden(kNotInline);
  if (spec.has_node_affinity()) at["nodeAffinity"].Forbidden(kNotInline);
  if (!spec.storage_class_name().empty()) at["storageClassName"].Forbidden(kNotInline);
  if (!spec.source().has_csi()) at["csi"].Required("an inline volume must be a CSI volume");
  if (!IsOneOf(spec.persistent_volume_reclaim_policy(), {"", "Retain"}))
    at["persistentVolumeReclaimPolicy"].Forbidden("must be Retain for an inline volume");
  if (spec.has_volume_mode() && spec.volume_mode() != "Filesystem")
    at["volumeMode"].Forbidden("must be Filesystem for an inline volume");
}

void ValidateCapacity(const ResourceList& capacity, const Path& at) {
  if (capacity.empty()) at.Required();
  if (capacity.size() != 1 || capacity[0].key() != kStorage)
    at.NotSupported(capacity.empty() ? "" : capacity[0].key(), {kStorage});
  for (const util::QuantityEntry& entry : capacity) {
    if (Quantity::Of(entry.value().text()).sign() <= 0)
      at.Key(entry.key()).Invalid(entry.value().text(), "must be greater than zero");
  }
}

class ForVolumes final : public KindRules<PersistentVolume> {
 public:
  ForVolumes() : KindRules({.delete_returns_object = true}) {}

 private:
  void Default(PersistentVolume& volume) const override {
    DefaultVolumeSpec(*volume.mutable_spec());
    Fill(volume.mutable_spec()->mutable_persistent_volume_reclaim_policy(), "Retain");
    if (!volume.spec().has_volume_mode()) volume.mutable_spec()->set_volume_mode("Filesystem");
    Fill(volume.mutable_status()->mutable_phase(), "Pending");
  }

  absl::Status Admit(PersistentVolume& volume, const PersistentVolume* old,
                     Context& context) const override {
    if (old == nullptr) Protect(*volume.mutable_metadata(), kVolumeProtection);
    const auto& before = (old != nullptr ? *old : PersistentVolume::default_instance()).status();
    corev1::PersistentVolumeStatus& status = *volume.mutable_status();
    if (!status.has_last_phase_transition_time() && before.has_last_phase_transition_time())
      *status.mutable_last_phase_transition_time() = before.last_phase_transition_time();
    if (status.phase() != before.phase() && status.last_phase_transition_time().seconds() ==
                                                before.last_phase_transition_time().seconds())
      SetTime(status.mutable_last_phase_transition_time(), context.now());
    return absl::OkStatus();
  }

  void Validate(const PersistentVolume& volume, const PersistentVolume* old, const Context& context,
                const Path& at) const override {
    if (context.subresource() == "status") return;
    ValidateVolumeSpec(volume.spec(), false, at["spec"]);
    if (old != nullptr) ValidateChange(volume.spec(), old->spec(), at);
  }

  static void ValidateChange(const PersistentVolumeSpec& spec, const PersistentVolumeSpec& old,
                             const Path& at) {
    PersistentVolumeSource source = spec.source();
    if (source.has_csi() && !old.source().csi().has_controller_expand_secret_ref())
      source.mutable_csi()->clear_controller_expand_secret_ref();
    if (!Equivalent(source, old.source()))
      at["spec.persistentvolumesource"].Forbidden("is immutable after creation");
    at["volumeMode"].Immutable(spec.volume_mode() == old.volume_mode());
    if (old.has_node_affinity())
      at["nodeAffinity"].Immutable(Equivalent(spec.node_affinity(), old.node_affinity()));
    if (old.has_volume_attributes_class_name() && !spec.has_volume_attributes_class_name())
      at["spec.volumeAttributesClassName"].Forbidden("may not be removed once it is set");
  }
};

}  // namespace

void Protect(metav1::ObjectMeta& metadata, std::string_view finalizer) {
  if (!Contains(metadata.finalizers(), finalizer)) metadata.add_finalizers(std::string(finalizer));
}

void DefaultVolumeSpec(PersistentVolumeSpec& spec) {
  RoundUpToMillis(*spec.mutable_capacity());
  DefaultSource(*spec.mutable_source());
}

void ValidateVolumeSpec(const PersistentVolumeSpec& spec, bool is_inline, const Path& at) {
  ValidateAccessModes(spec.access_modes(), at["accessModes"]);
  ValidateSource(spec.source(), at);
  if (is_inline) return ValidateInline(spec, at);
  ValidateCapacity(spec.capacity(), at["capacity"]);
  const std::string& policy = spec.persistent_volume_reclaim_policy();
  at["persistentVolumeReclaimPolicy"].OneOf(policy, {"Delete", "Recycle", "Retain"});
  if (policy == "Recycle" && spec.source().host_path().path() == "/")
    at["persistentVolumeReclaimPolicy"].Forbidden("may not be 'recycle' for a hostPath of '/'");
  at["storageClassName"].EmptyOrMatches(CheckDnsSubdomain, spec.storage_class_name());
  at["volumeMode"].OneOf(spec.volume_mode(), {"Block", "Filesystem"});
  if (spec.has_node_affinity()) {
    ValidateNodeAffinity(spec.node_affinity(), at["nodeAffinity.required"]);
  } else if (spec.source().has_local()) {
    at["nodeAffinity"].Required("Local volume requires node affinity");
  }
  if (!spec.has_volume_attributes_class_name()) return;
  at["volumeAttributesClassName"].PresentAndMatches(CheckDnsSubdomain,
                                                    spec.volume_attributes_class_name());
  if (!spec.source().has_csi()) at["csi"].Required("volumeAttributesClassName needs it");
}

void ValidateAccessModes(const Repeated<std::string>& modes, const Path& at) {
  constexpr std::string_view kOnePod = "ReadWriteOncePod";
  if (modes.empty()) at.Required("at least 1 access mode is required");
  bool has_other = false;
  for (const std::string& mode : modes) {
    has_other |= at.OneOf(mode, {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", kOnePod}) &&
                 mode != kOnePod;
  }
  if (has_other && Contains(modes, kOnePod))
    at.Forbidden("may not use ReadWriteOncePod with other access modes");
}

void ValidateHostPath(const corev1::HostPathVolumeSource& source, const Path& at) {
  ValidateNoAscent(source.path(), at["path"]);
  at["type"].OneOf(source.type(), {"", "BlockDevice", "CharDevice", "Directory",
                                   "DirectoryOrCreate", "File", "FileOrCreate", "Socket"});
}

void ValidateDriverName(std::string_view name, const Path& at) {
  constexpr size_t kLongest = 63;
  if (name.size() > kLongest) at.TooLong(kLongest);
  at.Present(name);
  at.Matches(CheckDnsSubdomain, Lower(name));
}

const Rules& PersistentVolumeRules() { return Shared<ForVolumes>(); }

}  // namespace muster
