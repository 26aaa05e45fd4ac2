#include "controller/scheduler/model/gangs.h"

#include "controller/scheduler/model/pod_fields.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

// The plugin has renamed them over the years, and manifests of every age are in use.
constexpr auto kGroupLabels = std::to_array<std::string_view>(
    {"scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io/name",
     "pod-group.scheduling.sigs.k8s.io"});
constexpr std::string_view kMinimumLabel = "pod-group.scheduling.sigs.k8s.io/min-available";
constexpr auto kPodGroups = std::to_array<std::string_view>(
    {"podgroups.scheduling.x-k8s.io", "podgroups.scheduling.sigs.k8s.io"});

std::optional<int32_t> MinimumAskedBy(const PodClass& pod) {
  return ParseInteger<int32_t>(pod.identity->metadata().Label(kMinimumLabel).value_or(""));
}

}  // namespace

bool Gangs::Reads(std::string_view resource) { return Contains(kPodGroups, resource); }

std::string Gangs::NameOf(const metav1::ObjectMeta& pod) {
  for (const std::string_view label : kGroupLabels) {
    if (const std::string_view name = LabelOf(pod.labels(), label); !name.empty())
      return Concat(pod.namespace_(), "/", name);
  }
  return "";
}

void Gangs::ObservePodGroup(const Event& event) {
  if (event.after() == nullptr) return void(minimums_.erase(event.object->key));
  const Json content =
      ParseJson(Parse<internal::CustomObject>(event.object->bytes).content()).value_or(Json());
  minimums_[event.object->key] = content["spec"]["minMember"].integer();
}

bool Gangs::ObservePod(const std::string& key, const ClassifiedPod& pod) {
  Member before;
  if (auto old = members_.extract(key)) {
    before = std::move(old.mapped());
    Gang& gang = gangs_[before.pod_class->gang];
    before.is_bound ? --gang.bound : gang.waiting.erase(key);
    if (const auto minimum = MinimumAskedBy(*before.pod_class))
      gang.minimums.erase(gang.minimums.find(*minimum));
    if (gang.bound == 0 && gang.waiting.empty()) gangs_.erase(before.pod_class->gang);
  }
  Member after;
  if (pod.pod_class != nullptr && !pod.pod_class->gang.empty() &&
      !pod.pod_class->identity->is_terminating()) {
    const bool is_bound = !NodeOfPod(pod.object->bytes).empty();
    if (is_bound || AwaitsNode(*pod.object)) {
      after = members_[key] = {pod.pod_class, is_bound};
      Gang& gang = gangs_[pod.pod_class->gang];
      is_bound ? void(++gang.bound) : void(gang.waiting[key] = pod);
      if (const auto minimum = MinimumAskedBy(*pod.pod_class)) gang.minimums.insert(*minimum);
    }
  }
  return before != after;
}

absl::StatusOr<int64_t> Gangs::MinimumOf(const std::string& gang) const {
  if (const auto& asked = Find(gang).minimums; !asked.empty()) return *asked.rbegin();
  for (const std::string_view resource : kPodGroups) {
    if (const auto at = minimums_.find(Concat(resource, "/", gang)); at != minimums_.end())
      return at->second;
  }
  return BadInput(
      "the gang {} has no size; create its PodGroup, or give its pods a number in the label {}",
      gang, kMinimumLabel);
}

int64_t Gangs::CountBound(const std::string& gang) const { return Find(gang).bound; }
int64_t Gangs::CountWaiting(const std::string& gang) const {
  return std::ssize(Find(gang).waiting);
}

std::vector<ClassifiedPod> Gangs::Waiting(const std::string& gang) const {
  std::vector<ClassifiedPod> pods;
  for (const auto& [key, pod] : Find(gang).waiting) pods.push_back(pod);
  std::ranges::sort(pods, {}, [](const ClassifiedPod& pod) {
    return std::tuple(-int64_t{pod.pod_class->priority}, CreationOf(*pod.object),
                      std::string_view(pod.object->key));
  });
  return pods;
}

const Gangs::Gang& Gangs::Find(const std::string& gang) const {
  static const Gang kNone;
  const auto at = gangs_.find(gang);
  return at != gangs_.end() ? at->second : kNone;
}

}  // namespace muster
