#pragma once

#include <map>

#include "controller/scheduler/sweep.h"
#include "store/engine/controller.h"

namespace muster {

inline constexpr std::string_view kSchedulerName = "scheduler";

// Binds pods by priority and age, and makes room for them. A pod that fits nowhere says why, and
// is tried again only when a change could help it.
class Scheduler final : public Controller {
 public:
  // A silent one writes no Events, and does not say why a pod waits.
  enum class Voice : uint8_t { kReports, kSilent };

  explicit Scheduler(Voice voice = Voice::kReports) : is_silent_(voice == Voice::kSilent) {}

  std::string_view name() const override { return kSchedulerName; }
  void Observe(const Event& event, const State& state) override;
  Uptime NextStep() const override;
  void Step(Cluster& cluster) override;

 private:
  bool IsOurs(const ClassifiedPod& pod) const;
  int64_t Reconsider(const PodQueue::Line& line, WallTime now);
  void PlaceNext(Cluster& cluster);
  void SetAside(const ClassifiedPod& pod, Uptime until);
  bool HoldsLine(const ClassifiedPod& pod, Uptime now);
  void ReportNext(Cluster& cluster);
  bool MustPause(const absl::Status& status, const Cluster& cluster);

  const bool is_silent_;
  Fleet fleet_;
  Decider decider_{fleet_};
  PodQueue queue_;
  Sweep sweep_;
  // Reports come in runs of one line.
  struct {
    std::string line;
    std::string message;
  } last_report_;
  Uptime renews_reports_at_ = kNever;
  Uptime paused_until_ = kNow;
  std::pair<std::string, Uptime> held_;  // The pod that last waited for webhooks, and since when.
  std::multimap<Uptime, std::string> retries_;  // Of pods whose writes did not go through.
  uint64_t steps_ = 0;
};

}  // namespace muster
