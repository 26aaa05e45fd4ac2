#pragma once

#include <functional>

#include "store/engine/controller.h"

namespace muster {

// How long a kubelet may be silent.
inline constexpr Duration kNodeGracePeriod = std::chrono::seconds(50);

// Knows since when Muster has been able to hear from kubelets without a break. A start, a pause
// of the process, a full disk and a jump of the clock are breaks. It writes nothing, and must
// take its turn before the controllers that ask it.
class Vigil final : public Controller {
 public:
  explicit Vigil(std::function<bool()> disk_is_full) : disk_is_full_(std::move(disk_is_full)) {}

  Uptime since() const { return since_; }

  // The earliest time to act on a node's failure that was seen at `seen`. One from before the
  // last break may have ended unheard, so it gets a fresh grace period.
  Uptime Confirms(Uptime seen) const { return seen <= since_ ? since_ + kNodeGracePeriod : seen; }

  std::string_view name() const override { return "vigil"; }
  void Observe(const Event& /*event*/, const State& /*state*/) override {}
  Uptime NextStep() const override;
  void Step(Cluster& cluster) override;

 private:
  std::function<bool()> disk_is_full_;
  std::optional<Moment> last_look_;
  Uptime since_{};
};

}  // namespace muster
