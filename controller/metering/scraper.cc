#include "controller/metering/scraper.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <thread>

#include "controller/nodes/health.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr size_t kMostAtOnce = 16;

bool HasLiveKubelet(const Object& node) {
  const std::string_view endpoint =
      BytesAt(node.bytes,
              {corev1::Node::kStatusFieldNumber, corev1::NodeStatus::kDaemonEndpointsFieldNumber,
               corev1::NodeDaemonEndpoints::kKubeletEndpointFieldNumber});
  return Parse<corev1::DaemonEndpoint>(endpoint).port() > 0 &&
         Readiness::Of(node).status != "Unknown";
}

}  // namespace

void ScrapeKubelets(const State& state, const FetchReport& fetch, KubeletMeter& meter,
                    const std::stop_token& stop) {
  std::vector<std::string_view> nodes;
  state.Scan(Concat(kNodes, "/"), {}, [&](const ObjectPtr& node) {
    if (HasLiveKubelet(*node)) nodes.push_back(node->name());
    return true;
  });
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  StringSet answered;
  const auto work = [&] {
    for (size_t i = next++; i < nodes.size() && !stop.stop_requested(); i = next++) {
      const absl::StatusOr<std::string> text = fetch(nodes[i]);
      if (!text.ok()) {
        spdlog::debug("no metrics from {}: {}", nodes[i], MessageOf(text.status()));
        continue;
      }
      meter.Record(nodes[i], KubeletReport::Parse(*text), state);
      const std::scoped_lock lock(mutex);
      answered.emplace(nodes[i]);
    }
  };
  std::vector<std::jthread> others;
  while (others.size() + 1 < std::min(nodes.size(), kMostAtOnce)) others.emplace_back(work);
  work();
  others.clear();
  meter.KeepOnly(answered);
}

}  // namespace muster
