#include "apiserver/proxy/kubelet_trust.h"

#include "store/codec/protobuf.h"
#include "store/schema/proto/kubelet_pin.pb.h"

namespace muster {
namespace {

using internal::KubeletPin;

// Returns nothing if the node has no pin.
std::optional<absl::Status> CompareWithPin(const State& state, const Object& node,
                                           const TlsPeer& peer) {
  const ObjectPtr& stored = state.Find(KeyOf<KubeletPin>("", node.metadata().uid()).ToString());
  if (stored == nullptr) return std::nullopt;
  const auto pin = Parse<KubeletPin>(stored->bytes);
  if (peer.is_signed_by_authority || pin.sha256() == peer.sha256) return absl::OkStatus();
  return Failure(
      "its certificate (SHA-256 {}) is not the one pinned at first contact ({}). If the machine "
      "was set up anew, run `kubectl delete node {}` and restart its kubelet; or have the cluster "
      "sign its certificate, with `serverTLSBootstrap: true`",
      peer.sha256, pin.sha256(), node.name());
}

Request Pinning(const Object& node, const TlsPeer& peer) {
  KubeletPin pin;
  pin.set_sha256(peer.sha256);
  pin.mutable_metadata()->set_name(std::string(node.metadata().uid()));
  metav1::OwnerReference& owner = *pin.mutable_metadata()->add_owner_references();
  owner.set_api_version("v1");
  owner.set_kind("Node");
  owner.set_name(std::string(node.name()));
  owner.set_uid(pin.metadata().name());
  Request request = CreateRequest(pin);
  request.actor = {"muster", true};
  return request;
}

}  // namespace

void VetKubelet(Store& store, Relay* relay, Loop& loop, const ObjectPtr& node, const TlsPeer& peer,
                std::function<void(const absl::Status&)> verdict) {
  // These catch the API server and other nodes under any address, such as a load balancer's.
  if (peer.name == kServerName) return verdict(Failure("that is the API server itself"));
  if (peer.name.starts_with(kNodeUserPrefix) && peer.name != Concat(kNodeUserPrefix, node->name()))
    return verdict(Failure("its certificate is that of {}", Quoted(peer.name)));
  if (const auto known = CompareWithPin(store.Snapshot(), *node, peer)) return verdict(*known);

  // A signed certificate is pinned too, or an unsigned one could later pass as the first.
  // Of two first contacts at once only one is written, so both look again.
  const auto conclude = [&store, node, peer, verdict = std::move(verdict)](absl::Status written) {
    if (written.ok()) written = Failure("its Node has been deleted");
    verdict(CompareWithPin(store.Snapshot(), *node, peer)
                .value_or(Within("cannot pin its certificate", written)));
  };
  if (relay != nullptr && !store.leads()) {
    return relay->Prompt(
        Concat("/api/v1/nodes/", node->name(), "/proxy/healthz"), [&loop, conclude] {
          loop.Post([conclude] { conclude(Failure("the leader has not reached it")); });
        });
  }
  std::vector<PendingWrite> writes;
  writes.push_back(store.Prepare(Pinning(*node, peer)));
  if (writes[0].prepared.changes.empty()) return conclude(writes[0].prepared.outcome.status());
  store.Submit(std::move(writes), [&loop, conclude](const std::vector<PendingWrite>& done) {
    loop.Post([conclude, written = done[0].prepared.outcome.status()] { conclude(written); });
  });
}

}  // namespace muster
