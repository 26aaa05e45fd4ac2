#pragma once

#include "controller/runtime/event_recorder.h"
#include "controller/scheduler/fleet.h"
#include "controller/scheduler/queue.h"
#include "store/engine/controller.h"

namespace muster {

inline constexpr std::string_view kSchedulerName = "scheduler";

// Binds pods by priority and age. A pod that fits nowhere says why, and is tried again only when
// a change could help it.
class Scheduler final : public Controller {
 public:
  std::string_view name() const override { return kSchedulerName; }
  void Observe(const Event& event, const State& state) override;
  Uptime NextStep() const override;
  void Step(Cluster& cluster) override;

 private:
  void WakeForChangedNodes();
  void PlaceNext(Cluster& cluster);
  void ReportNext(Cluster& cluster);
  bool Succeeded(const absl::StatusOr<Outcome>& outcome, const Cluster& cluster);

  Fleet fleet_;
  PodQueue queue_;
  EventRecorder recorder_{"default-scheduler"};
  StringSet changed_nodes_;  // Which a parked pod might now fit.
  Uptime renews_reports_at_ = kNever;
  Uptime paused_until_ = kNow;
  uint64_t steps_ = 0;
};

}  // namespace muster
