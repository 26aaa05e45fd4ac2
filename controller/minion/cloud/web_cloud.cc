#include "controller/minion/cloud/web_cloud.h"

#include <absl/strings/str_replace.h>

#include <set>

#include "controller/client/client.h"
#include "store/base/bell.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstBackOff = 250ms;
constexpr Duration kLongestBackOff = 30s;
constexpr Duration kRenewalMargin = 5min;
constexpr size_t kSecretsKept = 16;
constexpr size_t kMaxComplaintBytes = 300;

}  // namespace

absl::StatusOr<std::vector<Minion>> WebCloud::List(const Patience& patience) {
  patience_ = patience;
  absl::StatusOr<std::vector<Minion>> minions = ListMachines();
  if (!absl::IsUnauthenticated(minions.status())) return minions;
  return Within(Concat("the credentials from ", credentials_name_, " are refused"),
                minions.status());
}

absl::StatusOr<WebReply> WebCloud::Send(const WebRequest& request) {
  for (int attempt = 1;; ++attempt) {
    absl::StatusOr<WebReply> reply = web_.Exchange(request, patience_);
    absl::Status status = reply.ok() ? Judge(request, *reply) : reply.status();
    if (status.ok()) return reply;
    const std::chrono::seconds asked(reply.ok() ? CountOf(reply->headers["retry-after"]) : 0);
    if (!absl::IsUnavailable(status) || !WaitToRetry(attempt, asked)) return status;
  }
}

absl::Status WebCloud::Judge(const WebRequest& request, const WebReply& reply) const {
  const int status = reply.status;
  if (status / 100 == 2) return absl::OkStatus();
  Complaint complaint = ReadComplaint(reply.body);
  for (const std::string& secret : secrets_)
    absl::StrReplaceAll({{secret, "***"}, {UrlEscape(secret), "***"}}, &complaint.message);
  const std::string message = fmt::format(
      "{} answered {}{}{}", OriginOf(request.url), status, complaint.message.empty() ? "" : ": ",
      Printable(ValidUtf8(Shortened(complaint.message, kMaxComplaintBytes))));
  if (complaint.is_passing || status >= 500 || status == 408 || status == 413 || status == 429)
    return absl::UnavailableError(message);
  if (complaint.blames_login || status == 401) return absl::UnauthenticatedError(message);
  if (status == 406) return absl::UnimplementedError(message);
  return status == 404 ? absl::NotFoundError(message) : absl::FailedPreconditionError(message);
}

bool WebCloud::WaitToRetry(int attempt, Duration at_least) {
  if (attempt >= patience_.attempts) return false;
  const Duration base = kFirstBackOff * (1 << (attempt - 1));
  const Duration jittered = base + Duration(random_.Below(base.count()));
  Bell().Await(patience_.stop, std::min(std::max(jittered, at_least), kLongestBackOff));
  return !patience_.IsSpent();
}

absl::Status WebCloud::KeepLoggedIn() {
  const auto now = Patience::Clock::now();
  if (login_ && now < renew_at_) return absl::OkStatus();
  ASSIGN_OR_RETURN(login_, LogIn());
  const Duration life = std::clamp<Duration>(login_->life.value_or(24h), 0s, 24h);
  renew_at_ = now + std::max(life - kRenewalMargin, life / 2);
  return absl::OkStatus();
}

absl::StatusOr<WebReply> WebCloud::Call(const WebRequest& request) {
  for (bool is_second = false;; is_second = true) {
    RETURN_IF_ERROR(KeepLoggedIn());
    WebRequest vouched = request;
    vouched.headers.insert(vouched.headers.end(), login_->headers.begin(), login_->headers.end());
    vouched.signature = login_->signature;
    if (!request.signature.scope.empty()) vouched.signature.scope = request.signature.scope;
    absl::StatusOr<WebReply> reply = Send(vouched);
    if (!absl::IsUnauthenticated(reply.status())) return reply;
    login_.reset();
    if (is_second) return reply;
  }
}

absl::StatusOr<Json> WebCloud::SendForJson(const WebRequest& request) {
  return JsonOf(Send(request));
}

absl::StatusOr<Json> WebCloud::CallForJson(const WebRequest& request) {
  return JsonOf(Call(request));
}

absl::Status WebCloud::ForEachPage(
    const std::function<absl::StatusOr<std::string>(const std::string& token)>& read_page) const {
  std::set<std::string> seen;
  std::string token;
  while (!patience_.IsSpent()) {
    ASSIGN_OR_RETURN(token, read_page(token));
    if (token.empty()) return absl::OkStatus();
    if (!seen.insert(token).second) return Outage("the pages of the listing go round in a circle");
  }
  return Outage("the listing did not end in time");
}

std::string WebCloud::Conceal(std::string secret) {
  std::erase(secrets_, secret);
  if (!secret.empty()) secrets_.push_back(secret);
  if (secrets_.size() > kSecretsKept) secrets_.erase(secrets_.begin());
  return secret;
}

absl::StatusOr<Json> JsonOf(const absl::StatusOr<WebReply>& reply) {
  if (!reply.ok()) return reply.status();
  Json json = ParseJson(reply->body).value_or(Json());
  if (!json.is_object()) return Outage("a reply is not a JSON object");
  return json;
}

std::string TextOf(const Json& scalar) {
  return scalar.is_integer() || scalar.is_real() ? ToText(scalar) : scalar.text();
}

std::optional<Duration> TimeUntil(std::string_view time) {
  const std::optional<WallTime> then = ParseTime(time);
  return then ? std::optional(*then - WallNow()) : std::nullopt;
}

}  // namespace muster
