#pragma once

#include <mutex>

#include "apiserver/server/api_server.h"
#include "cmd/server/identity.h"
#include "controller/metering/kubelet_meter.h"

namespace muster {

// What a single server does, and of several replicas only the leader: it runs the controllers,
// keeps the minions, and probes and polls kubelets.
class Duties {
 public:
  // The arguments must outlive this object.
  Duties(const ServeOptions& options, const ServerIdentity& identity);

  // Fails on what is wrong with the flags alone. Returns their cloud, if any, which it has tried.
  static absl::StatusOr<std::shared_ptr<CloudSource>> Check(const ServeOptions& options);

  // These two begin a term, before and after the store starts to lead.
  Controllers MakeControllers(bool simulates, std::function<bool()> disk_is_full);
  // It takes `cloud`, which must be fresh from Check, or else opens its own.
  absl::Status Start(Store& store, ApiServer& api, CloudSource* cloud = nullptr);
  void Stop();

  // These are thread-safe. There is a keeper only during a term.
  std::shared_ptr<const Meter> meter() const;
  std::shared_ptr<MinionKeeper> keeper() const;

 private:
  class ChosenMeter;

  const ServeOptions& options_;
  const ServerIdentity& identity_;
  const std::shared_ptr<ChosenMeter> meter_;
  mutable std::mutex keeper_mutex_;
  std::shared_ptr<MinionKeeper> keeper_;
  std::jthread prober_;
  std::jthread api_service_checks_;
  std::jthread kubelet_polling_;
};

}  // namespace muster
