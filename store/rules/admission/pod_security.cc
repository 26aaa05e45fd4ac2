#include "store/rules/admission/pod_security.h"

#include "store/base/text.h"
#include "store/rules/admission/pod_standards.h"
#include "store/rules/catalog.h"

namespace muster {
namespace {

using corev1::Pod;
using Level = PodStandard::Level;

constexpr std::string_view kPrefix = "pod-security.kubernetes.io/";
constexpr std::string_view kEnforce = "pod-security.kubernetes.io/enforce";
constexpr std::string_view kWarn = "pod-security.kubernetes.io/warn";
constexpr std::array<std::string_view, 3> kLevelNames = {"privileged", "baseline", "restricted"};

std::optional<int> ParseMinor(std::string_view version) {
  if (version == "latest") return PodStandard::kLatest;
  if (!ConsumePrefix(version, "v1.") || version.starts_with('-') ||
      (version.size() > 1 && version.starts_with('0')))
    return std::nullopt;
  return ParseInteger<int>(version);
}

// What cannot be read is taken at its strictest.
std::optional<PodStandard> StandardAt(const MetadataView& space, std::string_view label) {
  const auto name = space.Label(label);
  if (!name) return std::nullopt;
  const auto index = std::ranges::find(kLevelNames, *name) - kLevelNames.begin();
  return PodStandard{std::min(static_cast<Level>(index), Level::kRestricted),
                     ParseMinor(space.Label(Concat(label, "-version")).value_or(""))
                         .value_or(PodStandard::kLatest)};
}

// Returns nothing if the pod meets the standard.
std::string Complaint(std::optional<PodStandard> standard, const Labels& annotations,
                      const corev1::PodSpec& spec) {
  if (!standard || standard->level == Level::kPrivileged) return {};
  const std::vector<std::string> violations = ViolationsOf(*standard, annotations, spec);
  if (violations.empty()) return {};
  return fmt::format(
      "PodSecurity \"{}:{}\": {}", kLevelNames.at(static_cast<size_t>(standard->level)),
      standard->minor == PodStandard::kLatest ? "latest" : fmt::format("v1.{}", standard->minor),
      Join(violations, ", "));
}

void Warn(const std::string& complaint, Context& context) {
  if (!complaint.empty()) context.Warn(Concat("would violate ", complaint));
}

// A pod that was admitted under an older label can still be relabelled, scheduled and finalized.
bool RunsTheSame(const corev1::PodSpec& spec, const corev1::PodSpec& old) {
  const auto same = [](const auto& left, const auto& right) {
    return std::ranges::equal(left, right, {}, &corev1::Container::image,
                              &corev1::Container::image);
  };
  return same(spec.containers(), old.containers()) &&
         same(spec.init_containers(), old.init_containers()) &&
         spec.ephemeral_containers_size() == old.ephemeral_containers_size();
}

}  // namespace

absl::Status CheckPodSecurity(const Pod& pod, const Pod* old, Context& context) {
  if (old != nullptr && RunsTheSame(pod.spec(), old->spec())) return absl::OkStatus();
  const ObjectPtr& space = context.Get(KeyOf<corev1::Namespace>("", pod.metadata().namespace_()));
  if (space == nullptr) return absl::OkStatus();
  const auto complaint = [&](std::string_view label) {
    return Complaint(StandardAt(space->metadata(), label), pod.metadata().annotations(),
                     pod.spec());
  };
  if (const std::string why = complaint(kEnforce); !why.empty())
    return Forbidden(ResourceOf<Pod>().About(pod.metadata().name()), Concat("violates ", why));
  Warn(complaint(kWarn), context);
  return absl::OkStatus();
}

void WarnOfPodSecurity(std::string_view namespace_name, const corev1::PodTemplateSpec& pod_template,
                       Context& context) {
  const ObjectPtr& space = context.Get(KeyOf<corev1::Namespace>("", namespace_name));
  if (space == nullptr) return;
  const auto warned = StandardAt(space->metadata(), kWarn);
  Warn(Complaint(warned ? warned : StandardAt(space->metadata(), kEnforce),
                 pod_template.metadata().annotations(), pod_template.spec()),
       context);
}

void ValidatePodSecurityLabels(const Labels& labels, const Labels& old, const Path& at) {
  for (const util::StringEntry& label : labels) {
    std::string_view mode = label.key();
    const std::string* before = Lookup(old, label.key());
    if (!ConsumePrefix(mode, kPrefix) || (before != nullptr && *before == label.value())) continue;
    if (IsOneOf(mode, {"enforce", "warn", "audit"}) && !Contains(kLevelNames, label.value()))
      at.Key(label.key())
          .Invalid(label.value(), Concat("must be one of ", Join(kLevelNames, ", ")));
    if (IsOneOf(mode, {"enforce-version", "warn-version", "audit-version"}) &&
        !ParseMinor(label.value()))
      at.Key(label.key()).Invalid(label.value(), R"(must be "latest" or "v1.x")");
  }
}

}  // namespace muster
