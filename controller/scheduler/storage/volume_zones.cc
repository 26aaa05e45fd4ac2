#include "controller/scheduler/storage/volume_zones.h"

#include "store/base/text.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

constexpr std::string_view kRegion = "topology.kubernetes.io/region";

// Each label, and the one that has replaced it.
constexpr std::pair<std::string_view, std::string_view> kPlaceLabels[] = {
    {kZoneLabel, kZoneLabel},
    {kRegion, kRegion},
    {"failure-domain.beta.kubernetes.io/zone", kZoneLabel},
    {"failure-domain.beta.kubernetes.io/region", kRegion},
};

std::vector<std::string_view> SplitPlaces(std::string_view text) {
  constexpr std::string_view kSeparator = "__";
  std::vector<std::string_view> places;
  for (;;) {
    const size_t end = text.find(kSeparator);
    places.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return places;
    text.remove_prefix(end + kSeparator.size());
  }
}

}  // namespace

VolumeZones::VolumeZones(const Storage& storage, const PodVolumes& pod) {
  for (const PodVolumes::Claim& use : pod.claims) {
    const ClaimFacts* claim = storage.inventory().FindClaim(use.key);
    if (use.is_ephemeral || claim == nullptr) continue;
    const VolumeFacts* volume = storage.inventory().FindVolume(claim->volume_name);
    if (volume == nullptr) continue;
    for (const auto& [label, successor] : kPlaceLabels) {
      std::vector<std::string_view> places =
          SplitPlaces(volume->object->metadata().Label(label).value_or(""));
      if (!Contains(places, "")) needs_.push_back({label, successor, std::move(places)});
    }
  }
}

bool VolumeZones::Allows(const Object& node) const {
  if (needs_.empty()) return true;
  const MetadataView metadata = node.metadata();
  const auto is_met = [&](const Need& need) {
    std::optional<std::string_view> place = metadata.Label(need.label);
    if (!place) place = metadata.Label(need.successor);
    return place && Contains(need.values, *place);
  };
  const auto has = [&](const auto& labels) { return metadata.Label(labels.first).has_value(); };
  // A node that says nothing of its place is taken to be in a cluster with one zone.
  return std::ranges::all_of(needs_, is_met) || std::ranges::none_of(kPlaceLabels, has);
}

}  // namespace muster
