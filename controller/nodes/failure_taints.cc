#include <deque>

#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "store/base/string_map.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kReviewPeriod = 5s;

struct Census {
  void Count(const Object& node, int change) {
    if (node.metadata().Label("node.kubernetes.io/exclude-disruption")) return;
    if (Readiness::Of(node).status == "True") ready += change;
    if (HasFailed(node)) failed += change;
  }

  bool is_all_failed() const { return ready == 0 && failed > 0; }

  // The least time between the taints of two nodes of a zone; nothing if none may be tainted.
  // A zone that is lost altogether is left at the usual pace, for the zones that are not.
  std::optional<Duration> TaintInterval() const {
    const int64_t size = ready + failed;
    if (is_all_failed() || failed <= 2 || failed * 100 < size * 55) return 10s;
    return size > 50 ? std::optional<Duration>(100s) : std::nullopt;
  }

  int64_t ready = 0;
  int64_t failed = 0;
};

std::string ZoneOf(const Object& node) {
  const auto label = [&](std::string_view part) {
    const MetadataView metadata = node.metadata();
    return metadata.Label(Concat("failure-domain.beta.kubernetes.io/", part))
        .value_or(metadata.Label(Concat("topology.kubernetes.io/", part)).value_or(""));
  };
  return Concat(label("region"), "/", label("zone"));
}

bool IsFailureTaint(const corev1::Taint& taint) {
  return taint.effect() == "NoExecute" && IsReadinessTaint(taint);
}

class FailureTainter final : public Controller {
 public:
  FailureTainter(std::string_view name, const Vigil& vigil) : name_(name), vigil_(vigil) {}

  std::string_view name() const override { return name_; }

  void Observe(const Event& event, const State& /*state*/) override {
    if (!event.object->Is(kNodes)) return;
    const bool was_blackout = cluster_.is_all_failed();
    if (event.before != nullptr) Count(*event.before, -1);
    if (event.after() != nullptr) Count(*event.object, 1);
    // The rest are likely to follow the first that comes back.
    if (was_blackout && !cluster_.is_all_failed())
      holds_until_ = event.time.uptime + kNodeGracePeriod;
    Track(event);
  }

  Uptime NextStep() const override {
    if (!due_.empty()) return kNow;
    return cases_.empty() ? kNever : next_review_;
  }

  void Step(Cluster& cluster) override {
    if (due_.empty()) return Review(cluster.now().uptime);
    const auto found = cases_.find(due_.front());
    due_.pop_front();
    if (found == cases_.end() || !MayChange(found->second, cluster.now().uptime)) return;
    const Case& trouble = found->second;
    if (trouble.taints.empty()) zones_[trouble.zone].last_tainted = cluster.now().uptime;
    auto node = Parse<corev1::Node>(FindNode(cluster.state(), found->first)->Versioned());
    EraseIf(node.mutable_spec()->mutable_taints(), IsFailureTaint);
    if (const std::string_view key = Wanted(trouble); !key.empty()) {
      corev1::Taint& taint = *node.mutable_spec()->add_taints();
      taint.set_key(std::string(key));
      taint.set_effect("NoExecute");
      SetTime(taint.mutable_time_added(), cluster.now().wall);
    }
    cluster.Write(UpdateRequest(node)).IgnoreError();  // The next review tries again.
  }

 private:
  struct Zone {
    Census census;
    std::optional<Uptime> last_tainted;
  };

  // A node that has failed, or is Ready and still has the taint.
  struct Case {
    Uptime since{};
    std::string zone;
    std::string_view failure;  // The key of its taint; empty if the node is Ready.
    std::string taints;        // The keys of those that it has, run together.
  };

  void Count(const Object& node, int change) {
    cluster_.Count(node, change);
    zones_[ZoneOf(node)].census.Count(node, change);
  }

  void Track(const Event& event) {
    const Object& node = *event.object;
    const Readiness readiness = Readiness::Of(node);
    const corev1::NodeSpec spec = SpecOf(node);
    std::string taints;
    for (const corev1::Taint& taint : spec.taints()) {
      if (IsFailureTaint(taint)) taints += taint.key();
    }
    const std::string name(node.name());
    const bool has_recovered = readiness.status == "True" && !taints.empty();
    if (event.after() == nullptr || !(has_recovered || HasFailed(node))) {
      cases_.erase(name);
      return;
    }
    Case& trouble = cases_.try_emplace(name, Case{.since = event.time.uptime}).first->second;
    trouble = {trouble.since, ZoneOf(node), TaintFor(readiness), std::move(taints)};
    if (has_recovered) due_.push_back(name);
  }

  // When no node at all is Ready, the fault is more likely Muster's, and pods have nowhere to go.
  std::string_view Wanted(const Case& trouble) const {
    return cluster_.is_all_failed() ? std::string_view() : trouble.failure;
  }

  // Only a node's first taint waits for its turn.
  bool MayChange(const Case& trouble, Uptime now) const {
    if (trouble.taints == Wanted(trouble)) return false;
    if (!trouble.taints.empty()) return true;
    const Zone& zone = zones_.at(trouble.zone);
    const std::optional<Duration> interval = zone.census.TaintInterval();
    return interval && (!zone.last_tainted || now >= *zone.last_tainted + *interval) &&
           now >= std::max(holds_until_, vigil_.Confirms(trouble.since));
  }

  void Review(Uptime now) {
    next_review_ = now + kReviewPeriod;
    std::vector<std::pair<Uptime, std::string_view>> oldest_first;
    for (const auto& [node, trouble] : cases_) {
      if (MayChange(trouble, now)) oldest_first.emplace_back(trouble.since, node);
    }
    std::ranges::sort(oldest_first);
    for (const auto& [since, node] : oldest_first) due_.emplace_back(node);
  }

  std::string name_;
  const Vigil& vigil_;
  Census cluster_;
  StringMap<Zone> zones_;
  StringMap<Case> cases_;
  std::deque<std::string> due_;
  Uptime next_review_ = kNow;
  Uptime holds_until_ = kNow;
};

}  // namespace

std::unique_ptr<Controller> MakeFailureTainter(std::string_view name, const Vigil& vigil) {
  return std::make_unique<FailureTainter>(name, vigil);
}

}  // namespace muster
