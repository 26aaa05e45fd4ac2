// Credentials that change while a client runs.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "store/base/status.h"
#include "store/base/time.h"

namespace muster {

// Certificate and key are PEM. Any part may be empty.
struct Login {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<WallTime> expires;
};

using LoginPtr = std::shared_ptr<const Login>;

// Keeps a login until it expires or is refused, for any number of clients. Thread-safe.
class LoginCache {
 public:
  using Fetch = std::function<absl::StatusOr<Login>(const std::stop_token&)>;

  explicit LoginCache(Fetch fetch) : fetch_(std::move(fetch)) {}

  // Fails with Unauthenticated.
  absl::StatusOr<LoginPtr> Get(const std::stop_token& stop);

  // Notes that a server answered `login` with 401. Returns whether Get may now give another.
  bool Reject(const LoginPtr& login);

 private:
  using Steady = std::chrono::steady_clock;

  const Fetch fetch_;
  std::mutex mutex_;
  LoginPtr login_;
  // Many clients that fail together must not each run a plugin.
  absl::Status failure_;
  Steady::time_point next_try_;
  Steady::time_point next_rejection_;
};

// A token goes into a header, so it must be one printable line.
absl::Status CheckBearerToken(std::string_view token);

}  // namespace muster
