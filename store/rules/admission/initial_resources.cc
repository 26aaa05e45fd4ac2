#include <array>

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/metering/image_usage.h"
#include "store/rules/admission/container_ranges.h"
#include "store/rules/admission/resources.h"
#include "store/rules/resource_list.h"
#include "store/value/millis.h"

namespace muster {
namespace {

using internal::ImageUsage;
using internal::ResourceAdmission;

constexpr int64_t kEnoughSamples = 30;

struct Scope {
  bool is_same_image;  // Or else any of its repository.
  bool is_same_namespace;
  int days;
};

// From the most telling. The last is taken however few samples it has.
constexpr auto kScopes = std::to_array<Scope>({{true, true, 7},
                                               {true, true, kUsageDays},
                                               {true, false, 7},
                                               {true, false, kUsageDays},
                                               {false, false, kUsageDays}});

UsageSamples SamplesFor(std::string_view image, std::string_view namespace_name,
                        const ResourceAdmission& settings, Context& context) {
  std::vector<ImageUsage> summaries;
  for (const ObjectPtr& stored : context.List(SummaryPrefix(image)))
    summaries.push_back(Parse<ImageUsage>(stored->bytes));
  const int64_t today = DayOf(context.now());
  UsageSamples samples;
  for (const Scope& scope : kScopes) {
    samples = {};
    const bool is_local = scope.is_same_namespace || settings.initial_within_namespace();
    for (const ImageUsage& summary : summaries) {
      if ((scope.is_same_image && summary.image() != image) ||
          (is_local && summary.pod_namespace() != namespace_name))
        continue;
      for (const internal::UsageDay& day : summary.days()) {
        if (day.day() > today - scope.days) samples.Add(day);
      }
    }
    if (samples.count() >= kEnoughSamples) break;
  }
  return samples;
}

// An estimate must not get a pod refused that its LimitRanges would have let in.
Millis WithinRanges(Millis request, std::string_view name, const ContainerRanges& ranges) {
  for (const corev1::LimitRangeItem& range : ranges) {
    if (const auto* least = Lookup(range.min(), name))
      request = std::max(request, MillisOf(*least));
    const auto* limit = Lookup(range.default_(), name);  // Which defaults to the maximum.
    if (limit == nullptr) continue;
    const auto* ratio = Lookup(range.max_limit_request_ratio(), name);
    if (const Millis times = ratio != nullptr ? MillisOf(*ratio) : 0; times > 0)
      request = std::max(request, (MillisOf(*limit) * 1000 + times - 1) / times);
    request = std::min(request, MillisOf(*limit));
  }
  return request;
}

// Returns the names of the resources that it has set.
std::vector<std::string_view> FillRequests(corev1::Container& container,
                                           std::string_view namespace_name,
                                           const ResourceAdmission& settings, Context& context) {
  std::vector<std::string_view> names = {kCpu, kMemory};
  std::erase_if(names, [&](std::string_view name) {
    return Lookup(container.resources().requests(), name) != nullptr ||
           Lookup(container.resources().limits(), name) != nullptr;
  });
  if (names.empty()) return {};
  const UsageSamples samples = SamplesFor(container.image(), namespace_name, settings, context);
  if (samples.count() <= 0) return {};
  const ContainerRanges ranges = ContainerRangesIn(namespace_name, context);
  const int percent = settings.initial_percentile();
  for (const std::string_view name : names) {
    const Millis estimate =
        name == kCpu ? samples.cpu_millis.Percentile(percent)
                     : Millis(samples.memory_mebibytes.Percentile(percent)) * (1 << 20) * 1000;
    const auto format = name == kCpu ? Quantity::Format::kDecimal : Quantity::Format::kBinary;
    Slot(container.mutable_resources()->mutable_requests(), name)
        .set_text(FromMillis(WithinRanges(estimate, name, ranges), format).ToString());
  }
  return names;
}

}  // namespace

void SetInitialResources(corev1::Pod& pod, const ResourceAdmission& settings, Context& context) {
  if (settings.initial_percentile() == 0) return;
  std::vector<std::string> notes;
  const auto fill = [&](Repeated<corev1::Container>& containers, std::string_view role) {
    for (corev1::Container& container : containers) {
      const auto names = FillRequests(container, pod.metadata().namespace_(), settings, context);
      if (!names.empty())
        notes.push_back(Concat(Join(names, ", "), " request for ", role, container.name()));
    }
  };
  fill(*pod.mutable_spec()->mutable_init_containers(), "init container ");
  fill(*pod.mutable_spec()->mutable_containers(), "container ");
  if (notes.empty()) return;
  Slot(pod.mutable_metadata()->mutable_annotations(), "kubernetes.io/initial-resources") =
      Concat("Initial Resources plugin set: ", Join(notes, "; "));
}

}  // namespace muster
