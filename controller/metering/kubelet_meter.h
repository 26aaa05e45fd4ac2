#pragma once

#include <memory>
#include <mutex>

#include "controller/metering/kubelet_report.h"
#include "store/base/string_map.h"
#include "store/metering/meter.h"

namespace muster {

// Derives readings from the last two reports of each kubelet. Thread-safe.
class KubeletMeter final : public Meter {
 public:
  // A kubelet is believed only about the pods that `state` binds to its node, and their containers.
  void Record(std::string_view node, const KubeletReport& report, const State& state);

  // Forgets all other nodes.
  void KeepOnly(const StringSet& nodes);

  std::optional<NodeReading> ReadNode(const Object& node, const State& state,
                                      WallTime now) const override;
  std::optional<PodReading> ReadPod(const Object& pod, WallTime now) const override;

 private:
  struct Gauges;

  std::shared_ptr<const Gauges> GaugesOf(std::string_view node) const;

  mutable std::mutex mutex_;
  StringMap<std::shared_ptr<const Gauges>> nodes_;
};

}  // namespace muster
