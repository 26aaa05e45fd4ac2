// PersistentVolumeClaims.
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/limits.h"
#include "store/rules/catalog.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/metadata.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/storage_v1.pb.h"

namespace muster {
namespace {

using Claim = corev1::PersistentVolumeClaim;
using Spec = corev1::PersistentVolumeClaimSpec;
using storagev1::StorageClass;

Quantity SizeOf(const Claim& claim) {
  return AmountOf(claim.spec().resources().requests(), kStorage);
}

template <typename From, typename To>
void CopySource(const From& from, To& to) {
  if (from.has_api_group()) to.set_api_group(from.api_group());
  to.set_kind(from.kind());
  to.set_name(from.name());
}

// The two fields say the same. Alone, the older one may name only a claim or a snapshot.
void AlignSources(Spec& spec, bool had_source) {
  if (!spec.data_source_ref().namespace_().empty()) spec.clear_data_source_ref();
  if (spec.has_data_source() == spec.has_data_source_ref()) return;
  if (spec.has_data_source_ref())
    return CopySource(spec.data_source_ref(), *spec.mutable_data_source());
  const auto& source = spec.data_source();
  if (had_source || IsOneOf(Concat(source.api_group(), "/", source.kind()),
                            {"/PersistentVolumeClaim", "snapshot.storage.k8s.io/VolumeSnapshot"})) {
    CopySource(source, *spec.mutable_data_source_ref());
  } else {
    spec.clear_data_source();
  }
}

void AssignDefaultClass(Claim& claim, Context& context) {
  if (claim.spec().has_storage_class_name() ||
      Lookup(claim.metadata().annotations(), kClassAnnotation) != nullptr)
    return;
  const std::string name = DefaultClassAmong(context.List(ResourceOf<StorageClass>().Prefix()));
  if (!name.empty()) claim.mutable_spec()->set_storage_class_name(name);
}

template <typename Source>
void ValidateSource(const Source& source, const Path& at) {
  at["name"].Present(source.name());
  at["kind"].Present(source.kind());
  at["apiGroup"].EmptyOrMatches(CheckDnsSubdomain, source.api_group());
  if (source.api_group().empty() && source.kind() != "PersistentVolumeClaim")
    at.Invalid(source.kind(), "must be 'PersistentVolumeClaim' in the default apiGroup");
}

void ValidateChange(const Claim& claim, const Claim& old, const Path& at) {
  const Spec& spec = claim.spec();
  const std::string* old_annotation = Lookup(old.metadata().annotations(), kClassAnnotation);
  const bool gains_class =
      !old.spec().has_storage_class_name() && spec.has_storage_class_name() &&
      (old_annotation == nullptr || *old_annotation == spec.storage_class_name());
  if (!gains_class || StorageClassOf(claim) != spec.storage_class_name()) {
    at["metadata.annotations"]
        .Key(kClassAnnotation)
        .Immutable(LabelOf(claim.metadata().annotations(), kClassAnnotation) ==
                   LabelOf(old.metadata().annotations(), kClassAnnotation));
  }

  // The old spec, with all that may change taken from the new one.
  Spec allowed = old.spec();
  Fill(allowed.mutable_volume_name(), spec.volume_name());
  if (gains_class) allowed.set_storage_class_name(spec.storage_class_name());
  const bool is_bound = old.status().phase() == "Bound";
  const util::Quantity* size = Lookup(spec.resources().requests(), kStorage);
  if (size != nullptr && (is_bound || SizeOf(claim) == SizeOf(old)))
    Slot(allowed.mutable_resources()->mutable_requests(), kStorage) = *size;
  if (is_bound) {
    allowed.clear_volume_attributes_class_name();
    if (spec.has_volume_attributes_class_name())
      allowed.set_volume_attributes_class_name(spec.volume_attributes_class_name());
  }
  if (!Equivalent(allowed, spec)) {
    at["spec"].Forbidden(
        "spec is immutable after creation except resources.requests and "
        "volumeAttributesClassName for bound claims");
  }
  if (SizeOf(claim) < SizeOf(old) && SizeOf(claim) <= AmountOf(old.status().capacity(), kStorage))
    at["spec.resources.requests.storage"].Forbidden("field can not be less than status.capacity");
  at["volumeMode"].Immutable(spec.volume_mode() == old.spec().volume_mode());
  if (old.status().has_current_volume_attributes_class_name() &&
      !old.spec().volume_attributes_class_name().empty() &&
      spec.volume_attributes_class_name().empty())
    at["spec.volumeAttributesClassName"].Forbidden("may not be removed once it has been applied");
}

void ValidateStatus(const corev1::PersistentVolumeClaimStatus& status, const Path& at) {
  for (const auto& entry : status.capacity())
    ValidateAmount(entry, at["capacity"].Key(entry.key()));
  for (const auto& entry : status.allocated_resources())
    ValidateAmount(entry, at["allocatedResources"].Key(entry.key()));
}

class ForClaims final : public KindRules<Claim> {
 public:
  ForClaims() : KindRules({.delete_returns_object = true}) {}

 private:
  void Default(Claim& claim) const override { DefaultClaim(claim); }

  absl::Status Admit(Claim& claim, const Claim* old, Context& context) const override {
    AlignSources(*claim.mutable_spec(), old != nullptr && old->spec().has_data_source());
    if (old != nullptr) return absl::OkStatus();
    AssignDefaultClass(claim, context);
    Protect(*claim.mutable_metadata(), kClaimProtection);
    return absl::OkStatus();
  }

  void Validate(const Claim& claim, const Claim* old, const Context& context,
                const Path& at) const override {
    if (context.subresource() == "status") return ValidateStatus(claim.status(), at["status"]);
    ValidateClaimSpec(claim.spec(), at["spec"]);
    if (old != nullptr) ValidateChange(claim, *old, at);
  }

  absl::Status Approve(const Claim& claim, const Claim* old, Context& context) const override {
    if (!context.subresource().empty()) return absl::OkStatus();
    if (!claim.metadata().has_deletion_timestamp())
      RETURN_IF_ERROR(CheckLimitRanges(claim, context));
    if (old == nullptr || SizeOf(claim) <= SizeOf(*old)) return absl::OkStatus();
    const ObjectPtr& storage_class = context.Get(KeyOf<StorageClass>("", StorageClassOf(*old)));
    if (storage_class != nullptr &&
        Parse<StorageClass>(storage_class->bytes).allow_volume_expansion())
      return absl::OkStatus();
    return Forbidden(ResourceOf<Claim>().About(claim.metadata().name()),
                     "a claim can grow only if its StorageClass sets allowVolumeExpansion");
  }
};

}  // namespace

void DefaultClaimSpec(Spec& spec) {
  if (!spec.has_volume_mode()) spec.set_volume_mode("Filesystem");
  RoundUpToMillis(*spec.mutable_resources()->mutable_requests());
  RoundUpToMillis(*spec.mutable_resources()->mutable_limits());
}

void DefaultClaim(Claim& claim) {
  DefaultClaimSpec(*claim.mutable_spec());
  Fill(claim.mutable_status()->mutable_phase(), "Pending");
}

// Of several defaults the newest counts, and of those the first by name.
std::string DefaultClassAmong(const std::vector<ObjectPtr>& classes) {
  std::string name;
  std::optional<int64_t> newest;
  for (const ObjectPtr& stored : classes) {
    const auto metadata = Parse<metav1::ObjectMeta>(stored->metadata().bytes());
    if (IsDefaultClass(metadata) && metadata.creation_timestamp().seconds() > newest) {
      newest = metadata.creation_timestamp().seconds();
      name = metadata.name();
    }
  }
  return name;
}

void ValidateClaimSpec(const Spec& spec, const Path& at) {
  ValidateAccessModes(spec.access_modes(), at["accessModes"]);
  ValidateSelector(spec.selector(), at["selector"]);
  if (const util::Quantity* size = Lookup(spec.resources().requests(), kStorage); size == nullptr) {
    at["resources"].Key(kStorage).Required();
  } else if (Quantity::Of(size->text()).sign() <= 0) {
    at["resources"].Key(kStorage).Invalid(size->text(), "must be greater than zero");
  }
  at["storageClassName"].EmptyOrMatches(CheckDnsSubdomain, spec.storage_class_name());
  at["volumeAttributesClassName"].EmptyOrMatches(CheckDnsSubdomain,
                                                 spec.volume_attributes_class_name());
  if (spec.has_volume_mode()) at["volumeMode"].OneOf(spec.volume_mode(), {"Block", "Filesystem"});
  const auto& source = spec.data_source();
  const auto& reference = spec.data_source_ref();
  if (spec.has_data_source()) ValidateSource(source, at["dataSource"]);
  if (spec.has_data_source_ref()) ValidateSource(reference, at["dataSourceRef"]);
  if (spec.has_data_source() && spec.has_data_source_ref() &&
      std::tie(source.api_group(), source.kind(), source.name()) !=
          std::tie(reference.api_group(), reference.kind(), reference.name()))
    at.Invalid("dataSource must match dataSourceRef");
}

const Rules& PersistentVolumeClaimRules() { return Shared<ForClaims>(); }

}  // namespace muster
