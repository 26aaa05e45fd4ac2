#include "controller/plan/packing.h"

#include <absl/container/btree_set.h>

#include "controller/plan/mixes.h"

namespace muster {
namespace {

bool Fits(const Query& query, const NodeState& node) { return Trial(query, node).Check().empty(); }

bool TryOn(Site& site, Draft& draft, const ClassifiedPod& pod, const NodeState& node) {
  if (!Fits(Query(site.fleet(), pod), node)) return false;
  draft.Add({pod, &node});
  return true;
}

double ShareOf(const ClassifiedPod& pod, std::string_view resource, absl::int128 whole) {
  return whole > 0 ? static_cast<double>(pod.pod_class->demand->RequestFor(resource)) /
                         static_cast<double>(whole)
                   : 0;
}

// The new nodes of one packing. The last is always empty, and is not counted.
class FirstFit {
 public:
  FirstFit(Site& site, const NodeMaker& maker) : site_(site), maker_(maker), draft_(site.fleet()) {
    Open();
  }

  const NodeState& empty_node() const { return *nodes_.back(); }
  int64_t used() const { return std::ssize(nodes_) - 1; }

  bool Place(const ClassifiedPod& pod) {
    const Query query(site_.fleet(), pod);
    query.eligibility();
    // A node that has once lacked room for a demand always will.
    size_t& first = first_with_room_[pod.pod_class->demand->id];
    for (size_t i = first; i < nodes_.size(); ++i) {
      const Reasons reasons = Trial(query, *nodes_[i]).Check();
      if (i == first && reasons.Has(Reason::kNoRoom)) ++first;
      if (!reasons.empty()) continue;
      draft_.Add({pod, nodes_[i]});
      if (i + 1 == nodes_.size()) Open();
      return true;
    }
    return false;
  }

 private:
  void Open() { nodes_.push_back(&maker_.Open(draft_, std::ssize(nodes_))); }

  Site& site_;
  const NodeMaker& maker_;
  Draft draft_;
  std::vector<const NodeState*> nodes_;
  absl::flat_hash_map<uint64_t, size_t> first_with_room_;
};

std::vector<std::vector<double>> ShapesOf(std::span<const ClassifiedPod> pods,
                                          const NodeState& fresh) {
  absl::btree_set<std::string_view> resources;
  for (const ClassifiedPod& pod : pods) {
    for (const ResourceAmount& request : pod.pod_class->demand->requests)
      resources.insert(request.name);
  }
  std::vector<std::vector<double>> shapes;
  for (const ClassifiedPod& pod : pods) {
    std::vector<double>& shape = shapes.emplace_back();
    for (const std::string_view resource : resources)
      shape.push_back(ShareOf(pod, resource, fresh.Room(resource)));
  }
  return shapes;
}

}  // namespace

Packing FirstFitDecreasing(Site& site, const NodeMaker& maker,
                           std::span<const ClassifiedPod> pods) {
  FirstFit first_fit(site, maker);
  const int64_t cpu = first_fit.empty_node().Allocatable("cpu");
  const int64_t memory = first_fit.empty_node().Allocatable("memory");
  std::vector<ClassifiedPod> left(pods.begin(), pods.end());
  std::ranges::stable_sort(left, std::greater(), [&](const ClassifiedPod& pod) {
    return ShareOf(pod, "cpu", cpu) + ShareOf(pod, "memory", memory);
  });
  size_t placed = 0;
  const auto place = [&](const ClassifiedPod& pod) {
    site.progress("packing", placed, pods.size());
    const bool fits = first_fit.Place(pod);
    placed += fits ? 1 : 0;
    return fits;
  };
  // A pod may have affinity for a smaller one.
  while (std::erase_if(left, place) > 0) continue;
  return {first_fit.used(), std::ssize(left)};
}

Packing PackByMixes(Site& site, const NodeMaker& maker, std::span<const ClassifiedPod> pods,
                    int64_t lower_bound) {
  constexpr size_t kTriedForGaps = 256;
  Draft draft(site.fleet());
  const NodeState* node = &maker.Open(draft, 0);
  MixFinder finder(ShapesOf(pods, *node), lower_bound, 1);
  Packing packing{.left_out = std::ssize(pods)};
  const auto place_each = [&](const std::vector<size_t>& candidates) {
    for (const size_t pod : candidates) {
      if (!MightTake(site.fleet(), *pods[pod].pod_class, *node) ||
          !TryOn(site, draft, pods[pod], *node))
        continue;
      finder.Remove(pod);
      --packing.left_out;
    }
  };
  while (!finder.empty()) {
    site.progress("packing tighter", pods.size() - packing.left_out, pods.size());
    const int64_t left_before = packing.left_out;
    place_each(finder.Next());
    place_each(finder.Sample(kTriedForGaps));
    if (packing.left_out == left_before) place_each(finder.Sample(pods.size()));
    if (packing.left_out == left_before) break;
    node = &maker.Open(draft, ++packing.nodes);
  }
  return packing;
}

}  // namespace muster
