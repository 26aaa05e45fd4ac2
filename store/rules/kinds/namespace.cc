#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/pod_security.h"
#include "store/rules/catalog.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::Namespace;

absl::StatusOr<std::string> Finalize(const Object& old, std::string_view sent,
                                     Context& /*context*/) {
  return WithField(sent, Namespace::kStatusFieldNumber,
                   BytesAt(old.bytes, {Namespace::kStatusFieldNumber}));
}

class ForNamespaces final : public KindRules<Namespace> {
 public:
  ForNamespaces()
      : KindRules(
            {.check_name = CheckDnsLabel,
             .has_no_collection_delete = true,
             .subresources = {{.name = "finalize", .merge = Finalize, .is_update_only = true}}}) {}

 private:
  static void LabelWithName(metav1::ObjectMeta& metadata) {
    if (!metadata.name().empty())
      Slot(metadata.mutable_labels(), "kubernetes.io/metadata.name") = metadata.name();
  }

  void Default(Namespace& space) const override {
    LabelWithName(*space.mutable_metadata());
    Fill(space.mutable_status()->mutable_phase(), "Active");
  }

  absl::Status Admit(Namespace& space, const Namespace* old, Context& context) const override {
    if (old == nullptr) {
      Default(space);  // Again, since the name may just have been generated.
      if (!Contains(space.spec().finalizers(), "kubernetes"))
        space.mutable_spec()->add_finalizers("kubernetes");
    } else if (context.subresource() != "finalize") {
      *space.mutable_spec() = old->spec();
    }
    return absl::OkStatus();
  }

  void Validate(const Namespace& space, const Namespace* old, const Context& /*context*/,
                const Path& at) const override {
    ValidatePodSecurityLabels(space.metadata().labels(),
                              old != nullptr ? old->metadata().labels() : Labels(),
                              at["metadata.labels"]);
    for (const std::string& finalizer : space.spec().finalizers())
      ValidateFinalizer(finalizer, at["spec.finalizers"]);
    const std::string_view phase =
        space.metadata().has_deletion_timestamp() ? "Terminating" : "Active";
    if (space.status().phase() != phase)
      at["status.Phase"].Invalid(space.status().phase(), Concat("must be ", phase));
  }

  absl::Status AdmitDeletion(Namespace& space) const override {
    const std::string& name = space.metadata().name();
    if (IsOneOf(name, {"default", "kube-system", "kube-public"}))
      return Forbidden(ResourceOf<Namespace>().About(name), "this namespace may not be deleted");
    space.mutable_status()->set_phase("Terminating");
    return absl::OkStatus();
  }

  bool IsHeld(const Namespace& space) const override { return !space.spec().finalizers().empty(); }
};

}  // namespace

const Rules& NamespaceRules() { return Shared<ForNamespaces>(); }

}  // namespace muster
