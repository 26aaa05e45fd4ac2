#include "controller/nodes/probes.h"

#include "controller/minion/sync.h"
#include "controller/nodes/health.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/value/ip.h"
#include "store/value/names.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

using corev1::Node;

constexpr int kFailuresBeforeUnknown = 5;

// The address of an unlisted minion may be somebody else's by now.
bool IsProbed(const Object& node) {
  return !NeedsHeartbeats(node) &&
         FindBy(SpecOf(node).taints(), &corev1::Taint::key, kUnlistedTaint) == nullptr;
}

std::string HostOf(const Node& node) {
  for (const std::string_view type : kNodeAddressTypes) {
    const auto* found = FindBy(node.status().addresses(), &corev1::NodeAddress::type, type);
    if (found == nullptr) continue;
    if (IpVersion(found->address()) == 6) return Concat("[", found->address(), "]");
    if (CheckDnsSubdomain(found->address()).empty()) return found->address();
  }
  return node.metadata().name();
}

std::string UrlOf(const Node& node) {
  const int port = node.status().daemon_endpoints().kubelet_endpoint().port();
  return fmt::format("https://{}:{}/healthz", HostOf(node), port > 0 ? port : kKubeletPort);
}

}  // namespace

std::vector<Probe> ProbeJudge::StartRound(const State& state) {
  absl::erase_if(failures_,
                 [&](const auto& entry) { return FindNode(state, entry.first) == nullptr; });
  std::vector<Probe> probes;
  state.Scan(Concat(kNodes, "/"), {}, [&](const ObjectPtr& node) {
    if (IsProbed(*node))
      probes.push_back({std::string(node->name()), UrlOf(Parse<Node>(node->bytes))});
    return true;
  });
  return probes;
}

std::optional<Request> ProbeJudge::Judge(const Probe& probe, const absl::Status& result,
                                         const State& state, WallTime now) {
  const ObjectPtr& object = FindNode(state, probe.node);
  if (object == nullptr || !IsProbed(*object)) return std::nullopt;
  Condition ready = {"Ready", "True", "KubeletAnswers", "its kubelet answers /healthz"};
  const std::string complaint = Concat(probe.url, " fails: ", MessageOf(result));
  if (result.ok()) {
    failures_.erase(probe.node);
  } else if (Readiness::Of(*object).status != "True" ||
             ++failures_[probe.node] < kFailuresBeforeUnknown) {
    return std::nullopt;
  } else {
    ready = {"Ready", "Unknown", kWentSilentReason, complaint};
  }
  auto node = Parse<Node>(object->Versioned());
  if (!SetCondition(node.mutable_status()->mutable_conditions(), ready, now)) return std::nullopt;
  Request request = UpdateRequest(node, "status");
  request.actor = {"minion-health", true};
  return request;
}

}  // namespace muster
