#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "proof/transport.h"
#include "store/base/random.h"

namespace muster::proof {

// One client's way to replicas, over HTTPS. It moves to another now and then, for each watch, and
// after each failure. Exchanges take turns.
class RoamingTransport final : public Transport {
 public:
  // An exchange, a watch too, is cut off after `patience`.
  RoamingTransport(const std::vector<Endpoint>& replicas, std::chrono::seconds patience,
                   uint64_t seed);

  // A 504 counts as cut off. So does a read's 503, so that a watch keeps its place.
  bool Exchange(const ClientRequest& request, const Receive& receive) override;

  // How often a watch brought events from another replica than the last had.
  int64_t moved_watches() const { return moved_watches_; }

 private:
  const std::chrono::seconds patience_;
  std::mutex mutex_;
  Random random_;
  std::vector<std::unique_ptr<Client>> clients_;
  size_t current_ = 0;
  bool has_failed_ = false;
  std::optional<size_t> last_watched_;
  std::atomic<int64_t> moved_watches_ = 0;
};

}  // namespace muster::proof
