#include "controller/plan/placing.h"

#include "controller/scheduler/queue.h"

namespace muster {
namespace {

// With more lines than this, they are woken only when nothing else is ready.
constexpr size_t kMostLinesWokenAtOnce = 8;

// Placing a pod frees no room, so it helps only those that mind their neighbours.
class Placer {
 public:
  Placer(Site& site, Draft& draft, std::span<const ClassifiedPod> pods)
      : site_(site), draft_(draft) {
    for (const ClassifiedPod& pod : pods) queue_.Put(pod);
  }

  // Returns false when nothing more can be placed.
  bool Step() {
    if (has_news_ && (queue_.Next() == nullptr || hopeful_.size() <= kMostLinesWokenAtOnce)) {
      for (const std::string& line : std::exchange(hopeful_, {})) queue_.WakeFirst(line);
      has_news_ = false;
    }
    if (queue_.Next() == nullptr) return false;
    const ClassifiedPod pod = *queue_.Next();
    const Decision decision = site_.decider().Decide(pod);
    for (const Placement& placement : decision.placements) {
      draft_.Add(placement);
      queue_.Erase(placement.pod.object->key);
      has_news_ = true;
    }
    for (const Request& write : decision.volume_writes) {
      const std::string key = write.key().ToString();
      draft_.Replace(site_.state().Find(key), std::make_shared<Object>(key, write.body));
    }
    if (!decision.placements.empty()) return true;
    const std::string line = PodQueue::LineFor(pod, decision);
    for (const ClassifiedPod& each : decision.pods(pod))
      queue_.Park(each.object->key, line, decision.interests);
    if (decision.interests.neighbours) hopeful_.insert(line);
    return true;
  }

  const PodQueue& queue() const { return queue_; }

 private:
  Site& site_;
  Draft& draft_;
  PodQueue queue_;
  StringSet hopeful_;
  bool has_news_ = false;
};

}  // namespace

std::vector<ClassifiedPod> PlaceAll(Site& site, Draft& draft, std::span<const ClassifiedPod> pods,
                                    std::string_view doing) {
  Placer placer(site, draft, pods);
  while (placer.Step()) site.progress(doing, pods.size() - placer.queue().size(), pods.size());
  std::vector<ClassifiedPod> left;
  std::ranges::copy_if(pods, std::back_inserter(left), [&](const ClassifiedPod& pod) {
    return placer.queue().Has(pod.object->key);
  });
  return left;
}

}  // namespace muster
