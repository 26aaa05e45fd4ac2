#include "controller/aggregation/availability.h"

#include <future>

#include "store/base/bell.h"
#include "store/codec/protobuf.h"
#include "store/engine/store.h"
#include "store/extend/api_services.h"
#include "store/rules/conditions.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using apiregistrationv1::APIService;

constexpr Duration kPeriod = 5s;
constexpr Duration kLeastGap = 200ms;
constexpr Duration kTimeout = 5s;

struct Finding {
  bool is_available = false;
  std::string reason;
  std::string message;
};

class Checker {
 public:
  Checker(Store& store, AggregatorAccess access) : store_(store), access_(std::move(access)) {}

  void Run(const std::stop_token& stop) {
    const auto subscriber =
        std::make_shared<Store::Subscriber>([this](const std::shared_ptr<const Batch>& batch) {
          if (std::ranges::any_of(batch->events, std::bind_front(&Checker::IsNews, this)))
            bell_.Ring();
        });
    store_.Subscribe(subscriber);
    const std::stop_callback abandon(stop, [this] { pool_.Abandon(); });
    for (Bell rest; !stop.stop_requested(); bell_.Await(stop, has_services_ ? kPeriod : 24h)) {
      CheckAll(stop);
      rest.Await(stop, kLeastGap);
    }
  }

 private:
  bool IsNews(const Event& event) const {
    const Object& object = *event.object;
    return object.Is(kApiServices) ||
           (has_services_ &&
            (object.Is(kServices) || object.Is("endpointslices.discovery.k8s.io")));
  }

  void CheckAll(const std::stop_token& stop) {
    const State state = store_.Snapshot();
    std::vector<std::pair<APIService, std::future<Finding>>> checks;
    for (const ObjectPtr& stored : state.List(Concat(kApiServices, "/"))) {
      auto service = Parse<APIService>(stored->Versioned());
      std::future<Finding> finding = Check(service, state);
      checks.emplace_back(std::move(service), std::move(finding));
    }
    has_services_ = !checks.empty();
    for (auto& [service, pending] : checks) {
      const Finding finding = pending.get();
      if (stop.stop_requested() ||
          !SetCondition(service.mutable_status()->mutable_conditions(),
                        {"Available", finding.is_available ? "True" : "False", finding.reason,
                         finding.message},
                        store_.Now().wall))
        continue;
      Request request = UpdateRequest(service, "status");
      request.actor = {"aggregator", true};
      store_.Write(std::move(request)).IgnoreError();
    }
  }

  std::future<Finding> Check(const APIService& service, const State& state) {
    const auto promise = std::make_shared<std::promise<Finding>>();
    const auto& spec = service.spec();
    if (!spec.has_service()) {
      promise->set_value(
          {true, std::string(kLocallyAvailable.reason), std::string(kLocallyAvailable.message)});
    } else if (const absl::StatusOr<ServiceAddress> address = AddressOf(service, state);
               !address.ok()) {
      promise->set_value({false,
                          absl::IsNotFound(address.status())             ? "ServiceNotFound"
                          : absl::IsUnimplemented(address.status())      ? "SimulatedPods"
                          : absl::IsFailedPrecondition(address.status()) ? "EndpointsNotFound"
                                                                         : "MissingEndpoints",
                          std::string(MessageOf(address.status()))});
    } else {
      auto [certificate, key] = access_();
      pool_.Send({.method = "GET",
                  .url = Concat("https://", address->server_name, "/apis/", spec.group(), "/",
                                spec.version()),
                  .address = address->Authority(),
                  .headers = {{"x-remote-user", "system:kube-aggregator"},
                              {"x-remote-group", std::string(kMastersGroup)}},
                  .authority = spec.ca_bundle(),
                  .certificate = std::move(certificate),
                  .key = std::move(key),
                  .skips_verification = spec.insecure_skip_tls_verify(),
                  .timeout = kTimeout,
                  .most_bytes = size_t{4} << 20},
                 [promise](const absl::StatusOr<HttpPool::Response>& response) {
                   promise->set_value(Judge(response));
                 });
    }
    return promise->get_future();
  }

  // The message has no figure that would differ each time, and so be written each time.
  static Finding Judge(const absl::StatusOr<HttpPool::Response>& response) {
    if (response.ok() && response->status / 100 == 2) return {true, "Passed", "all checks passed"};
    const std::string why(MessageOf(response.status()));
    return {false, "FailedDiscoveryCheck",
            "failing or missing response: " + (response.ok()
                                                   ? fmt::format("status {}", response->status)
                                               : Has(why, "certificate") ? why
                                                                         : "it does not answer")};
  }

  Store& store_;
  const AggregatorAccess access_;
  std::atomic<bool> has_services_ = false;
  Bell bell_;
  HttpPool pool_;
};

}  // namespace

std::jthread StartCheckingApiServices(Store& store, AggregatorAccess access) {
  return std::jthread([&store, access = std::move(access)](const std::stop_token& stop) {
    Checker checker(store, access);
    checker.Run(stop);
    store.Snapshot();  // Which waits for a delivery to the subscriber that may be under way.
  });
}

}  // namespace muster
