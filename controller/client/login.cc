#include "controller/client/login.h"

#include "store/base/text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPause = 2s;

}  // namespace

absl::StatusOr<LoginPtr> LoginCache::Get(const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  if (login_ != nullptr && WallNow() < login_->expires.value_or(WallTime::max())) return login_;
  if (Steady::now() < next_try_) return failure_;
  absl::StatusOr<Login> fetched = fetch_(stop);
  const absl::Status status = fetched.ok() ? CheckBearerToken(fetched->token) : fetched.status();
  if (status.ok()) return login_ = std::make_shared<const Login>(*std::move(fetched));
  if (!stop.stop_requested()) next_try_ = Steady::now() + kPause;
  return failure_ = absl::UnauthenticatedError(status.message());
}

bool LoginCache::Reject(const LoginPtr& login) {
  const std::scoped_lock lock(mutex_);
  if (login != login_) return true;
  if (Steady::now() < next_rejection_) return false;
  next_rejection_ = Steady::now() + kPause;
  login_ = nullptr;
  return true;
}

absl::Status CheckBearerToken(std::string_view token) {
  return Printable(token) == token ? absl::OkStatus() : Failure("the token has control characters");
}

}  // namespace muster
