// muster-kubelets DATA_DIR COUNT
//
// Registers COUNT nodes with the folder's server and renews their Leases until it is ended, as
// kubelets do: each has its own certificate and HTTP/2 connection, and every 10 s sends back, as
// protobuf, the Lease that it last got. It prints a line at the start of each round.
#include <poll.h>

#include <deque>
#include <span>
#include <stdexcept>
#include <thread>

#include "apiserver/pki/authority.h"
#include "connection.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/coordination_v1.pb.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster::benchmark {
namespace {

constexpr Duration kRenewalPeriod = std::chrono::seconds(10);
constexpr int kPatienceMillis = 60'000;
constexpr std::string_view kProtobuf = "application/vnd.kubernetes.protobuf";
constexpr std::string_view kLeasesPath =
    "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

class Kubelet {
 public:
  Kubelet(const Endpoint& endpoint, const std::string& name) : connection_(endpoint) {
    corev1::Node node;
    node.mutable_metadata()->set_name(name);
    SetCondition(node.mutable_status()->mutable_conditions(), {"Ready", "True"}, WallNow());
    Send("POST", "/api/v1/nodes", node);
    node = Await<corev1::Node>();

    Lease lease;
    lease.mutable_metadata()->set_name(name);
    metav1::OwnerReference& owner = *lease.mutable_metadata()->add_owner_references();
    owner.set_api_version("v1");
    owner.set_kind("Node");
    owner.set_name(name);
    owner.set_uid(node.metadata().uid());
    lease.mutable_spec()->set_holder_identity(name);
    lease.mutable_spec()->set_lease_duration_seconds(40);
    Send("POST", kLeasesPath, lease);
  }

  // Kubelets do not wait for one another, so a reply is read only when it is next needed.
  void Renew() {
    auto lease = Await<Lease>();
    SetTime(lease.mutable_spec()->mutable_renew_time(), WallNow());
    Send("PUT", Concat(kLeasesPath, "/", lease.metadata().name(), "?timeout=10s"), lease);
  }

 private:
  using Lease = coordinationv1::Lease;

  template <typename T>
  void Send(std::string_view method, std::string_view path, const T& object) {
    path_ = path;
    body_ = Encoded([&](Appender& out) {
      AddProtobuf(out, ResourceOf<T>().type_meta(), object.SerializeAsString());
    });
    exchange_ = {.method = method,
                 .path = path_,
                 .accept = kProtobuf,
                 .content_type = kProtobuf,
                 .body = body_,
                 .on_data = [this](Exchange&, std::string_view data) { reply_ += data; },
                 .on_end = [this](Exchange&) { has_ended_ = true; }};
    connection_.Start(exchange_);
    connection_.Send();
  }

  template <typename T>
  T Await() {
    while (!std::exchange(has_ended_, false)) {
      pollfd socket{connection_.socket(),
                    static_cast<int16_t>(connection_.Send() ? POLLIN | POLLOUT : POLLIN), 0};
      if (poll(&socket, 1, kPatienceMillis) <= 0)
        throw std::runtime_error("the server has gone silent");
      connection_.Receive();
    }
    const std::string reply = std::exchange(reply_, {});
    if (exchange_.status / 100 != 2)
      throw std::runtime_error("a request failed: " + Printable(reply));
    return Parse<T>(FromProtobuf(TypeOf<T>(), reply).value().bytes);
  }

  Connection connection_;
  Exchange exchange_;
  std::string path_;
  std::string body_;
  std::string reply_;
  bool has_ended_ = false;
};

void Run(const std::filesystem::path& folder, int count) {
  Endpoint endpoint = LoadKubeconfig({folder / "admin.kubeconfig"}).value();
  const Authority authority = Authority::LoadOrCreate(folder / "pki").value();
  std::deque<Kubelet> kubelets;
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("node-{}", i);
    const Credentials own = authority.IssueForClient({"system:node:" + name, {"system:nodes"}});
    endpoint.certificate = own.CertificatePem();
    endpoint.key = own.KeyPem();
    kubelets.emplace_back(endpoint, name);
  }
  for (auto due = std::chrono::steady_clock::now();;) {
    fmt::print("round\n");
    if (std::fflush(stdout) != 0) return;
    for (Kubelet& kubelet : kubelets) {
      std::this_thread::sleep_until(due += kRenewalPeriod / count);
      kubelet.Renew();
    }
  }
}

}  // namespace
}  // namespace muster::benchmark

int main(int argc, char** argv) {
  try {
    const std::span arguments(argv, argc);
    if (argc != 3) throw std::runtime_error("usage: muster-kubelets DATA_DIR COUNT");
    muster::benchmark::Run(arguments[1], std::stoi(arguments[2]));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "muster-kubelets: %s\n", error.what()));
    return 1;
  }
}
