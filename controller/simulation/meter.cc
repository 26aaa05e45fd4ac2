#include "controller/simulation/script.h"
#include "controller/simulation/simulation.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::ContainerStatus;
using corev1::PodStatus;

constexpr Duration kWindow = std::chrono::seconds(15);

bool IsRunning(std::string_view status) {
  return FindField(BytesAt(status, {ContainerStatus::kStateFieldNumber}),
                   corev1::ContainerState::kRunningFieldNumber)
             .number != 0;
}

class SimulatedMeter final : public Meter {
 public:
  std::optional<NodeReading> ReadNode(const Object& node, const State& state,
                                      WallTime now) const override {
    NodeReading reading{.span = {now, kWindow}};
    for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(node.name()))) {
      if (const std::optional<PodReading> part = ReadPod(*pod, now)) {
        for (const ContainerReading& container : part->containers) reading.use += container.use;
      }
    }
    return reading;
  }

  std::optional<PodReading> ReadPod(const Object& pod, WallTime now) const override {
    const std::string_view status = BytesAt(pod.bytes, {corev1::Pod::kStatusFieldNumber});
    if (BytesAt(status, {PodStatus::kPhaseFieldNumber}) != "Running") return std::nullopt;
    const Consumption use = PodScript::Of(pod).usage;
    PodReading reading{.span = {now, kWindow}};
    for (const WireField& field : WireFields(status)) {
      if ((field.number == PodStatus::kContainerStatusesFieldNumber ||
           field.number == PodStatus::kInitContainerStatusesFieldNumber) &&
          IsRunning(field.bytes)) {
        reading.containers.push_back(
            {std::string(BytesAt(field.bytes, {ContainerStatus::kNameFieldNumber})), use});
      }
    }
    return reading.containers.empty() ? std::nullopt : std::optional(std::move(reading));
  }
};

}  // namespace

std::shared_ptr<const Meter> MakeSimulatedMeter() { return std::make_shared<SimulatedMeter>(); }

}  // namespace muster
