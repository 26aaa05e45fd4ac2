#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "store/base/status.h"
#include "store/state/event.h"

namespace muster {

// Turns a batch of events into what etcd holds: compressed, and then encrypted. etcd cannot be made
// to overwrite its files, so this is what keeps old Secret values out of them. Thread-safe.
class Sealer {
 public:
  // All replicas must have the same `secret`.
  explicit Sealer(std::string_view secret);

  // Tells those with the same secret from others, and reveals nothing of it.
  const std::string& fingerprint() const { return fingerprint_; }

  std::string Seal(std::span<const Event> events) const;

  // Fails with DataLoss unless it was sealed with the same secret.
  absl::StatusOr<std::vector<Event>> Unseal(std::string sealed) const;

 private:
  std::array<unsigned char, 32> key_{};
  std::string fingerprint_;
};

}  // namespace muster
