// The kinds of storage.k8s.io.
#include <map>
#include <set>

#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/metadata.h"
#include "store/schema/proto/storage_v1.pb.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

using storagev1::CSIDriver;
using storagev1::CSINode;
using storagev1::CSIStorageCapacity;
using storagev1::StorageClass;
using storagev1::VolumeAttachment;
using storagev1::VolumeAttributesClass;

constexpr size_t kMostMapBytes = 256 << 10;

void ValidateMapSize(const Labels& map, const Path& at) {
  size_t bytes = 0;
  for (const auto& entry : map) bytes += entry.key().size() + entry.value().size();
  if (bytes > kMostMapBytes) at.TooLong(kMostMapBytes);
}

void ValidateParameters(const Labels& parameters, const Path& at) {
  constexpr int kMostParameters = 512;
  if (parameters.size() > kMostParameters) return at.TooLong(kMostParameters);
  if (Lookup(parameters, "") != nullptr) at.Invalid("", "a key may not be empty");
  ValidateMapSize(parameters, at);
}

void ForbidChange(bool is_unchanged, const Path& at) {
  if (!is_unchanged) at.Forbidden("may not be updated");
}

bool AreEqual(const Labels& left, const Labels& right) {
  return std::ranges::equal(left, right, [](const auto& l, const auto& r) {
    return l.key() == r.key() && l.value() == r.value();
  });
}

void ValidateTopologies(const Repeated<corev1::TopologySelectorTerm>& terms, const Path& at) {
  using Meaning = std::map<std::string_view, std::set<std::string_view>>;
  std::set<Meaning> seen;
  at.Each(terms, [&](const corev1::TopologySelectorTerm& term, const Path& term_at) {
    ViewSet keys;
    Meaning meaning;
    term_at["matchLabelExpressions"].Each(
        term.match_label_expressions(), [&](const auto& expression, const Path& here) {
          if (expression.values().empty()) here["values"].Required();
          auto& values = meaning[expression.key()];
          here["values"].Each(expression.values(), [&](const std::string& value, const Path& own) {
            own.Unique(values, value);
          });
          if (values.empty()) meaning.erase(expression.key());
          here["key"].Matches(CheckQualifiedName, expression.key());
          if (!keys.insert(expression.key()).second) here["key"].Duplicate(expression.key());
        });
    if (!seen.insert(std::move(meaning)).second) term_at["matchLabelExpressions"].Duplicate("");
  });
}

class ForStorageClasses final : public KindRules<StorageClass> {
 public:
  ForStorageClasses() : KindRules({.delete_returns_object = true}) {}

 private:
  void Default(StorageClass& object) const override {
    if (!object.has_reclaim_policy()) object.set_reclaim_policy("Delete");
    if (!object.has_volume_binding_mode()) object.set_volume_binding_mode("Immediate");
  }

  void Validate(const StorageClass& object, const StorageClass* old, const Context& /*context*/,
                const Path& at) const override {
    at["provisioner"].PresentAndMatches(CheckQualifiedName, Lower(object.provisioner()));
    ValidateParameters(object.parameters(), at["parameters"]);
    if (!object.reclaim_policy().empty())
      at["reclaimPolicy"].OneOf(object.reclaim_policy(), {"Delete", "Retain"});
    at["volumeBindingMode"].OneOf(object.volume_binding_mode(),
                                  {"Immediate", "WaitForFirstConsumer"});
    ValidateTopologies(object.allowed_topologies(), at["allowedTopologies"]);
    if (old == nullptr) return;
    ForbidChange(AreEqual(object.parameters(), old->parameters()), at["parameters"]);
    ForbidChange(object.provisioner() == old->provisioner(), at["provisioner"]);
    ForbidChange(object.reclaim_policy() == old->reclaim_policy(), at["reclaimPolicy"]);
    at["volumeBindingMode"].Immutable(object.volume_binding_mode() == old->volume_binding_mode());
  }
};

class ForAttributesClasses final : public KindRules<VolumeAttributesClass> {
 public:
  ForAttributesClasses() : KindRules({.delete_returns_object = true}) {}

 private:
  absl::Status Admit(VolumeAttributesClass& object, const VolumeAttributesClass* old,
                     Context& /*context*/) const override {
    if (old == nullptr) Protect(*object.mutable_metadata(), kAttributesProtection);
    return absl::OkStatus();
  }

  void Validate(const VolumeAttributesClass& object, const VolumeAttributesClass* old,
                const Context& /*context*/, const Path& at) const override {
    at["driverName"].PresentAndMatches(CheckQualifiedName, Lower(object.driver_name()));
    if (object.parameters().empty()) at["parameters"].Required("must have at least one entry");
    ValidateParameters(object.parameters(), at["parameters"]);
    if (old == nullptr) return;
    ForbidChange(object.driver_name() == old->driver_name(), at["driverName"]);
    ForbidChange(AreEqual(object.parameters(), old->parameters()), at["parameters"]);
  }
};

class ForDrivers final : public KindRules<CSIDriver> {
 public:
  ForDrivers() : KindRules({.delete_returns_object = true, .needs_version_to_update = true}) {}

 private:
  void Default(CSIDriver& driver) const override {
    storagev1::CSIDriverSpec& spec = *driver.mutable_spec();
    if (!spec.has_attach_required()) spec.set_attach_required(true);
    if (!spec.has_pod_info_on_mount()) spec.set_pod_info_on_mount(false);
    if (!spec.has_storage_capacity()) spec.set_storage_capacity(false);
    if (!spec.has_requires_republish()) spec.set_requires_republish(false);
    if (!spec.has_se_linux_mount()) spec.set_se_linux_mount(false);
    if (!spec.has_fs_group_policy()) spec.set_fs_group_policy("ReadWriteOnceWithFSType");
    if (spec.volume_lifecycle_modes().empty()) spec.add_volume_lifecycle_modes("Persistent");
    spec.clear_node_allocatable_update_period_seconds();  // Its feature is off in 1.34.
  }

  // Its generation starts at zero, unlike any other.
  absl::Status Admit(CSIDriver& driver, const CSIDriver* old, Context& /*context*/) const override {
    if (old != nullptr && !Equivalent(driver.spec(), old->spec()))
      driver.mutable_metadata()->set_generation(old->metadata().generation() + 1);
    return absl::OkStatus();
  }

  void Validate(const CSIDriver& driver, const CSIDriver* old, const Context& /*context*/,
                const Path& at) const override {
    const storagev1::CSIDriverSpec& spec = driver.spec();
    at["spec.fsGroupPolicy"].OneOf(spec.fs_group_policy(),
                                   {"File", "None", "ReadWriteOnceWithFSType"});
    for (const std::string& mode : spec.volume_lifecycle_modes())
      at["spec.volumeLifecycleModes"].OneOf(mode, {"Persistent", "Ephemeral"});
    ViewSet audiences;
    at["spec.tokenRequests"].Each(spec.token_requests(), [&](const auto& token, const Path& here) {
      if (!audiences.insert(token.audience()).second)
        return here["audience"].Duplicate(token.audience());
      if (token.has_expiration_seconds())
        here["expirationSeconds"].Between(token.expiration_seconds(), 600, int64_t{1} << 32);
    });
    if (old == nullptr) return;
    // Kubernetes reports this field under a misspelt name.
    at["spec.attachedRequired"].Immutable(spec.attach_required() == old->spec().attach_required());
    at["spec.volumeLifecycleModes"].Immutable(
        std::ranges::equal(spec.volume_lifecycle_modes(), old->spec().volume_lifecycle_modes()));
  }
};

class ForCsiNodes final : public KindRules<CSINode> {
 public:
  ForCsiNodes() : KindRules({.delete_returns_object = true, .needs_version_to_update = true}) {}

 private:
  void Validate(const CSINode& node, const CSINode* old, const Context& /*context*/,
                const Path& at) const override {
    constexpr size_t kLongestId = 256;
    StringMap<const storagev1::CSINodeDriver*> by_name;
    at["spec.drivers"].Each(node.spec().drivers(), [&](const auto& driver, const Path& here) {
      ValidateDriverName(driver.name(), here["name"]);
      if (here["nodeID"].Present(driver.node_id()) && driver.node_id().size() > kLongestId)
        here["nodeID"].Invalid(driver.node_id(), "must be 256 characters or less");
      here["allocatable.count"].AtLeast(driver.allocatable().count(), 0);
      if (!by_name.emplace(driver.name(), &driver).second) here["name"].Duplicate(driver.name());
      ViewSet keys;
      for (const std::string& key : driver.topology_keys()) {
        here.Present(key);
        if (!keys.insert(key).second) here.Duplicate(key);
        here.Matches(CheckQualifiedName, key);
      }
    });
    if (old == nullptr) return;
    for (const auto& before : old->spec().drivers()) {
      const auto now = by_name.find(before.name());
      if (now != by_name.end()) at["spec.drivers"].Immutable(Equivalent(*now->second, before));
    }
  }
};

class ForCapacities final : public KindRules<CSIStorageCapacity> {
 public:
  ForCapacities() : KindRules({.needs_version_to_update = true}) {}

 private:
  void Validate(const CSIStorageCapacity& object, const CSIStorageCapacity* old,
                const Context& /*context*/, const Path& at) const override {
    ValidateSelector(object.node_topology(), at["nodeTopology"]);
    at["storageClassName"].Matches(CheckDnsSubdomain, object.storage_class_name());
    if (Quantity::Of(object.capacity().text()).sign() < 0)
      at["capacity"].Invalid(object.capacity().text(), "must be greater than or equal to 0");
    if (old == nullptr) return;
    at["nodeTopology"].Immutable(object.has_node_topology() == old->has_node_topology() &&
                                 Equivalent(object.node_topology(), old->node_topology()));
    at["storageClassName"].Immutable(object.storage_class_name() == old->storage_class_name());
  }
};

class ForAttachments final : public KindRules<VolumeAttachment> {
 public:
  ForAttachments() : KindRules({.delete_returns_object = true, .needs_version_to_update = true}) {}

 private:
  void Default(VolumeAttachment& object) const override {
    if (object.spec().source().has_inline_volume_spec())
      DefaultVolumeSpec(*object.mutable_spec()->mutable_source()->mutable_inline_volume_spec());
  }

  void Validate(const VolumeAttachment& object, const VolumeAttachment* old,
                const Context& /*context*/, const Path& at) const override {
    ValidateDriverName(object.spec().attacher(), at["spec.attacher"]);
    at["spec.nodeName"].Matches(CheckDnsSubdomain, object.spec().node_name());
    ValidateSource(object.spec().source(), at["spec.source"]);
    ValidateMapSize(object.status().attachment_metadata(), at["status.attachmentMetadata"]);
    ValidateError(object.status().attach_error(), at["status.attachError"]);
    ValidateError(object.status().detach_error(), at["status.detachError"]);
    if (old != nullptr) at["spec"].Immutable(Equivalent(object.spec(), old->spec()));
  }

  static void ValidateSource(const storagev1::VolumeAttachmentSource& source, const Path& at) {
    constexpr std::string_view kOne = "needs one of inlineVolumeSpec and persistentVolumeName";
    if (source.has_inline_volume_spec() == source.has_persistent_volume_name()) {
      source.has_inline_volume_spec() ? at.Forbidden(kOne) : at.Required(kOne);
    } else if (source.has_inline_volume_spec()) {
      ValidateVolumeSpec(source.inline_volume_spec(), true, at["inlineVolumeSpec"]);
    } else {
      at["persistentVolumeName"].PresentAndMatches(CheckDnsSubdomain,
                                                   source.persistent_volume_name());
    }
  }

  static void ValidateError(const storagev1::VolumeError& error, const Path& at) {
    constexpr size_t kLongestMessage = 1024;
    if (error.message().size() > kLongestMessage) at["message"].TooLong(kLongestMessage);
    at["errorCode"].AtLeast(error.error_code(), 0);
  }
};

}  // namespace

const Rules& CSIDriverRules() { return Shared<ForDrivers>(); }
const Rules& CSINodeRules() { return Shared<ForCsiNodes>(); }
const Rules& CSIStorageCapacityRules() { return Shared<ForCapacities>(); }
const Rules& StorageClassRules() { return Shared<ForStorageClasses>(); }
const Rules& VolumeAttachmentRules() { return Shared<ForAttachments>(); }
const Rules& VolumeAttributesClassRules() { return Shared<ForAttributesClasses>(); }

}  // namespace muster
