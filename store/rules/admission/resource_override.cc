#include "store/rules/admission/container_ranges.h"
#include "store/rules/admission/resources.h"
#include "store/rules/pod/pod.h"
#include "store/rules/resource_list.h"
#include "store/value/millis.h"

namespace muster {
namespace {

using Format = Quantity::Format;

constexpr std::string_view kOptIn =
    "clusterresourceoverrides.admission.autoscaling.openshift.io/enabled";
constexpr int64_t kMebibyteMillis = int64_t{1000} << 20;

// The widest that the LimitRanges allow of one resource.
class Bounds {
 public:
  Bounds(std::string_view name, Millis usual_floor, const ContainerRanges& ranges) : name_(name) {
    std::optional<Millis> lowest;
    for (const corev1::LimitRangeItem& range : ranges) {
      if (const auto* least = Lookup(range.min(), name))
        lowest = std::min(lowest.value_or(MillisOf(*least)), MillisOf(*least));
      if (const auto* most = Lookup(range.max(), name))
        ceiling_ = std::max(ceiling_.value_or(0), MillisOf(*most));
    }
    floor_ = lowest.value_or(usual_floor);
  }

  void Set(ResourceList* list, Millis amount, Format format = Format::kDecimal) const {
    amount = std::max(amount, floor_);
    Slot(list, name_)
        .set_text(FromMillis(std::min(amount, ceiling_.value_or(amount)), format).ToString());
  }

 private:
  std::string_view name_;
  Millis floor_ = 0;
  std::optional<Millis> ceiling_;
};

// Nothing if the step is to be skipped. A negative amount is left for validation to refuse.
std::optional<Millis> Share(const ResourceList& list, std::string_view name, int percent) {
  const util::Quantity* amount = Lookup(list, name);
  if (percent == 0 || amount == nullptr || MillisOf(*amount) < 0) return std::nullopt;
  return MillisOf(*amount) * percent / 100;
}

// A floor or a lowered limit must not make the pod invalid.
void CapRequest(corev1::ResourceRequirements& resources, std::string_view name) {
  const util::Quantity* limit = Lookup(resources.limits(), name);
  const util::Quantity* request = Lookup(resources.requests(), name);
  if (limit != nullptr && request != nullptr && MillisOf(*request) > MillisOf(*limit))
    Slot(resources.mutable_requests(), name) = *limit;
}

void Override(corev1::Container& container, const internal::ResourceAdmission& settings,
              const Bounds& cpu, const Bounds& memory) {
  corev1::ResourceRequirements& resources = *container.mutable_resources();
  const ResourceList& limits = resources.limits();
  if (const auto share = Share(limits, kMemory, settings.memory_request_to_limit_percent())) {
    const Format format = AmountOf(limits, kMemory).format();
    const Millis unit = format == Format::kBinary ? kMebibyteMillis : 1'000'000'000;
    memory.Set(resources.mutable_requests(), *share - *share % unit, format);
    CapRequest(resources, kMemory);
  }
  const auto of_memory = Share(limits, kMemory, settings.limit_cpu_to_memory_percent());
  if (of_memory) cpu.Set(resources.mutable_limits(), *of_memory / (1 << 30));
  auto request = Share(resources.requests(), kCpu, settings.cpu_request_to_request_percent());
  if (!request) request = Share(limits, kCpu, settings.cpu_request_to_limit_percent());
  if (request) cpu.Set(resources.mutable_requests(), *request);
  if (!of_memory && !request) return;
  CapRequest(resources, kCpu);
  FillMissing(*resources.mutable_requests(), limits);  // As defaulting does for any limit.
}

}  // namespace

void OverrideResources(corev1::Pod& pod, const internal::ResourceAdmission& settings,
                       Context& context) {
  const std::string& namespace_name = pod.metadata().namespace_();
  const ObjectPtr& home = context.Get(KeyOf<corev1::Namespace>("", namespace_name));
  if (home == nullptr || home->metadata().Label(kOptIn) != "true") return;
  const ContainerRanges ranges = ContainerRangesIn(namespace_name, context);
  const Bounds cpu(kCpu, 1, ranges);
  const Bounds memory(kMemory, kMebibyteMillis, ranges);
  ForEachContainer(pod.mutable_spec(), [&](corev1::Container& container) {
    Override(container, settings, cpu, memory);
  });
}

}  // namespace muster
