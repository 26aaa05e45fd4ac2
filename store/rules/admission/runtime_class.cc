#include "store/rules/admission/runtime_class.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/metadata.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/node_v1.pb.h"

namespace muster {
namespace {

bool HaveSameAmounts(const ResourceList& left, const ResourceList& right) {
  return std::ranges::equal(left, right, [](const auto& l, const auto& r) {
    return l.key() == r.key() && Quantity::Of(l.value().text()) == Quantity::Of(r.value().text());
  });
}

bool Covers(const corev1::Toleration& wide, const corev1::Toleration& narrow) {
  const bool lasts =
      !wide.has_toleration_seconds() ||
      (narrow.has_toleration_seconds() && narrow.toleration_seconds() <= wide.toleration_seconds());
  return lasts && IsOneOf(wide.key(), {"", narrow.key()}) &&
         IsOneOf(wide.effect(), {"", narrow.effect()}) &&
         (wide.operator_() == "Exists" ||
          (narrow.operator_() != "Exists" && wide.value() == narrow.value()));
}

void EraseCovered(Repeated<corev1::Toleration>* list, const Repeated<corev1::Toleration>& by) {
  EraseIf(list, [&](const corev1::Toleration& narrow) {
    return std::ranges::any_of(by, [&](const auto& wide) { return Covers(wide, narrow); });
  });
}

void AddTolerations(corev1::PodSpec& spec, Repeated<corev1::Toleration> added) {
  EraseCovered(&added, spec.tolerations());
  EraseCovered(spec.mutable_tolerations(), added);
  spec.mutable_tolerations()->MergeFrom(added);
}

}  // namespace

absl::Status AdmitRuntimeClass(corev1::Pod& pod, Context& context) {
  const auto refuse = [&](std::string_view why) {
    return Forbidden(ResourceOf<corev1::Pod>().About(NameOrPrefix(pod.metadata())), why);
  };
  corev1::PodSpec& spec = *pod.mutable_spec();
  if (spec.runtime_class_name().empty()) {
    if (spec.overhead().empty()) return absl::OkStatus();
    return refuse("spec.overhead is set, but only a RuntimeClass may set it");
  }
  const ObjectPtr& stored = context.Get(KeyOf<nodev1::RuntimeClass>("", spec.runtime_class_name()));
  if (stored == nullptr)
    return refuse(Concat("RuntimeClass ", Quoted(spec.runtime_class_name()), " not found"));
  const auto runtime = Parse<nodev1::RuntimeClass>(stored->bytes);

  ResourceList overhead = runtime.overhead().pod_fixed();
  RoundUpToMillis(overhead);
  if (!spec.overhead().empty() && !HaveSameAmounts(spec.overhead(), overhead))
    return refuse("spec.overhead differs from the RuntimeClass's; leave it out");
  *spec.mutable_overhead() = std::move(overhead);

  for (const util::StringEntry& label : runtime.scheduling().node_selector()) {
    const std::string* own = Lookup(spec.node_selector(), label.key());
    if (own != nullptr && *own != label.value())
      return refuse(Concat("spec.nodeSelector[", label.key(), "] differs from the RuntimeClass's"));
  }
  SetAll(spec.mutable_node_selector(), runtime.scheduling().node_selector());
  AddTolerations(spec, runtime.scheduling().tolerations());
  return absl::OkStatus();
}

}  // namespace muster
