#include <set>

#include "controller/nodes/lifecycle.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

constexpr size_t kMostFinishedPods = 12'500;

// The least is deleted first.
struct Rank {
  auto operator<=>(const Rank&) const = default;

  bool ran_to_its_end = false;  // And was not evicted by its kubelet.
  WallTime created;
  std::string key;
};

// Nothing for a pod that has not finished, or is on its way out already.
std::optional<Rank> RankOf(const Object* pod) {
  if (pod == nullptr || !IsFinished(pod->bytes) || pod->metadata().is_terminating())
    return std::nullopt;
  const std::string_view reason =
      BytesAt(pod->bytes, {corev1::Pod::kStatusFieldNumber, corev1::PodStatus::kReasonFieldNumber});
  return Rank{reason != "Evicted", CreationOf(*pod), pod->key};
}

class FinishedPodCollector final : public Controller {
 public:
  explicit FinishedPodCollector(std::string_view name) : name_(name) {}

  std::string_view name() const override { return name_; }

  void Observe(const Event& event, const State& /*state*/) override {
    if (!event.object->Is(kPods)) return;
    if (const auto rank = RankOf(event.before.get())) finished_.erase(*rank);
    if (auto rank = RankOf(event.after())) finished_.insert(*std::move(rank));
  }

  Uptime NextStep() const override { return finished_.size() > kMostFinishedPods ? kNow : kNever; }

  // A pod whose deletion is refused is forgotten until it changes, so that it blocks no other.
  void Step(Cluster& cluster) override {
    const Rank first = std::move(finished_.extract(finished_.begin()).value());
    cluster.Write(DeleteRequest(*cluster.state().Find(first.key), Propagation::kDefault))
        .IgnoreError();
  }

 private:
  std::string name_;
  std::set<Rank> finished_;
};

}  // namespace

std::unique_ptr<Controller> MakeFinishedPodCollector(std::string_view name) {
  return std::make_unique<FinishedPodCollector>(name);
}

}  // namespace muster
