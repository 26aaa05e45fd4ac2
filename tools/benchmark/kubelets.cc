// muster-kubelets DATA_DIR COUNT
//
// Registers COUNT nodes with the folder's server, and acts as their kubelets until it is ended:
// each has its own certificate and HTTP/2 connection, watches its pods, and every 10 s sends back,
// as protobuf, the Lease that it last got. It prints a line at the start of each round.
#include <poll.h>
#include <sys/epoll.h>

#include <array>
#include <deque>
#include <span>
#include <stdexcept>

#include "apiserver/pki/authority.h"
#include "connection.h"
#include "store/base/files.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/coordination_v1.pb.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster::benchmark {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRenewalPeriod = 10s;
constexpr std::string_view kProtobuf = "application/vnd.kubernetes.protobuf";
constexpr std::string_view kLeasesPath =
    "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

class Kubelet {
 public:
  Kubelet(const Endpoint& endpoint, const std::string& name)
      : connection_(endpoint),
        watch_path_("/api/v1/pods?watch=true&fieldSelector=spec.nodeName%3D" + name) {
    corev1::Node node;
    node.mutable_metadata()->set_name(name);
    for (const auto& [resource, amount] :
         {std::pair("cpu", "4"), {"memory", "32Gi"}, {"pods", "110"}})
      Slot(node.mutable_status()->mutable_capacity(), resource).set_text(amount);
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
    watch_ = {.method = "GET",
              .path = watch_path_,
              .accept = kProtobuf,
              .on_data = [](Exchange&, std::string_view) {},
              .on_end = [](Exchange&) { throw std::runtime_error("a kubelet's watch has ended"); }};
    connection_.Start(watch_);
    Send("POST", kLeasesPath, lease);
  }

  Connection& connection() { return connection_; }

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
      if (poll(&socket, 1, kPatience / 1ms) <= 0)
        throw std::runtime_error("the server has gone silent");
      connection_.Receive();
    }
    const std::string reply = std::exchange(reply_, {});
    if (exchange_.status / 100 != 2)
      throw std::runtime_error("a request failed: " + Printable(reply));
    return Parse<T>(FromProtobuf(TypeOf<T>(), reply).value().bytes);
  }

  Connection connection_;
  std::string watch_path_;
  Exchange watch_;
  Exchange exchange_;
  std::string path_;
  std::string body_;
  std::string reply_;
  bool has_ended_ = false;
};

void ReceiveUntil(Clock::time_point end, int sockets) {
  do {
    std::array<epoll_event, 64> ready{};
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
    const int count = epoll_wait(sockets, ready.data(), ready.size(),
                                 static_cast<int>(std::max(wait, 0ms).count()));
    for (const epoll_event& each : std::span(ready).first(std::max(count, 0))) {
      Connection& connection = *static_cast<Connection*>(each.data.ptr);
      connection.Receive();
      connection.Send();
    }
  } while (Clock::now() < end);
}

void Run(const std::filesystem::path& folder, int count) {
  Endpoint endpoint = LoadKubeconfig({folder / "admin.kubeconfig"}).value();
  const Authority authority = Authority::LoadOrCreate(folder / "pki").value();
  const Descriptor sockets(epoll_create1(0));
  std::deque<Kubelet> kubelets;
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("node-{}", i);
    const Credentials own = authority.IssueForClient({"system:node:" + name, {"system:nodes"}});
    endpoint.certificate = own.CertificatePem();
    endpoint.key = own.KeyPem();
    Connection& connection = kubelets.emplace_back(endpoint, name).connection();
    epoll_event interest{EPOLLIN, {.ptr = &connection}};
    epoll_ctl(sockets.number(), EPOLL_CTL_ADD, connection.socket(), &interest);
  }
  for (auto due = Clock::now();;) {
    fmt::print("round\n");
    if (std::fflush(stdout) != 0) return;
    for (Kubelet& kubelet : kubelets) {
      ReceiveUntil(due += kRenewalPeriod / count, sockets.number());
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
