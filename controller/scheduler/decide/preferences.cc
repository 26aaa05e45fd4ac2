#include "controller/scheduler/decide/preferences.h"

#include "controller/scheduler/decide/pod_affinity.h"
#include "controller/scheduler/decide/spread.h"

namespace muster {
namespace {

Scores ScaledSparse(const std::vector<double>& raw, Integers totals, Scale scale) {
  return raw.empty() ? Scaled(std::vector<double>(totals.size()), totals, scale)
                     : Scaled(raw, totals, scale);
}

bool MeetsSoftTaints(const Query& query) { return !query.eligibility().soft_taints.empty(); }

Scores TaintScores(const Query& query, Integers totals) {
  return ScaledSparse(query.eligibility().soft_taints, totals, Scale::kShortOfMost);
}

bool PrefersNodes(const Query& query) {
  return !query.constraints().affinity.preferred.empty() ||
         !query.profile.added_affinity.preferred.empty();
}

Scores NodeAffinityScores(const Query& query, Integers totals) {
  return ScaledSparse(query.eligibility().liking, totals, Scale::kShareOfMost);
}

bool IsPulled(const Query& query) { return !query.pulls.empty(); }

bool FindsImages(const Query& query) {
  return std::ranges::any_of(query.pod_class.images, [&](const std::string& image) {
    return query.fleet.images().Find(image) != nullptr;
  });
}

// An image counts by the share of nodes that have it, so that a rare one draws no crowd.
Scores ImageScores(const Query& query, Integers totals) {
  constexpr double kLeastBytes = 23 << 20;
  const double most_bytes = (1000 << 20) * static_cast<double>(query.pod_class.images.size());
  std::vector<double> sums(totals.size());
  for (const std::string& image : query.pod_class.images) {
    const Tally* sizes = query.fleet.images().Find(image);
    if (sizes == nullptr) continue;
    const double share = static_cast<double>(sizes->size()) /
                         static_cast<double>(query.fleet.columns().node_count());
    for (const auto& [node, bytes] : *sizes)
      sums[node->slot] += std::trunc(static_cast<double>(bytes) * share);
  }
  Scores scores(totals.size());
  std::ranges::transform(sums, scores.begin(), [&](double sum) {
    return static_cast<int32_t>(100 * (std::clamp(sum, kLeastBytes, most_bytes) - kLeastBytes) /
                                (most_bytes - kLeastBytes));
  });
  return scores;
}

struct Preference {
  Plugin plugin;
  bool (*applies)(const Query&);
  Scores (*score)(const Query&, Integers totals);
  bool is_never_skipped = false;
};

constexpr auto kPreferences = std::to_array<Preference>({
    {Plugin::kTaintToleration, MeetsSoftTaints, TaintScores, true},
    {Plugin::kNodeAffinity, PrefersNodes, NodeAffinityScores},
    {Plugin::kPodTopologySpread, PrefersSpread, SpreadScores},
    {Plugin::kInterPodAffinity, IsPulled, PodAffinityScores},
    {Plugin::kImageLocality, FindsImages, ImageScores, true},
});

}  // namespace

bool HasPreferences(const Query& query) {
  return std::ranges::any_of(kPreferences, [&](const Preference& each) {
    return query.profile.WeightOf(each.plugin) > 0 && each.applies(query);
  });
}

void AddPreferences(const Query& query, Totals totals, Scorecard* card) {
  for (const auto& [plugin, applies, score, is_never_skipped] : kPreferences) {
    const int32_t weight = query.profile.WeightOf(plugin);
    if (weight == 0 || !(applies(query) || (is_never_skipped && card != nullptr))) continue;
    Scores scores = score(query, totals);
    AddScores(totals, scores, weight);
    if (card != nullptr) card->emplace_back(plugin, std::move(scores));
  }
}

}  // namespace muster
