#include "apiserver/server/in_flight.h"

#include "apiserver/auth/authenticate.h"
#include "apiserver/rest/format.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

constexpr size_t kMaxRequests = 16384;
constexpr size_t kMasterShare = 8192;
constexpr size_t kUserShare = 2048;
constexpr size_t kAnonymousShare = 64;

}  // namespace

InFlight::InFlight() : shares_(kMaxRequests) {}

InFlight::Ticket InFlight::Admit(const User& user) {
  const bool is_anonymous = user.name.empty() || user.name == kAnonymous;
  if (is_anonymous) return shares_.Take("", kAnonymousShare);
  return shares_.Take(user.name, user.is_master() ? kMasterShare : kUserShare);
}

HttpResponse TooManyRequests() {
  HttpResponse response =
      ErrorResponse(ApiError(429, "TooManyRequests", "Too many requests, please try again later."));
  response.headers.emplace_back("retry-after", "1");
  return response;
}

}  // namespace muster
