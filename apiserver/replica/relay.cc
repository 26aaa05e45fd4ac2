#include "apiserver/replica/relay.h"

#include "apiserver/auth/authenticate.h"
#include "apiserver/proxy/passage.h"
#include "apiserver/rest/format.h"
#include "store/base/text.h"
#include "store/replica/replica.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

std::optional<HttpResponse> ForCaller(absl::StatusOr<HttpPool::Response> answer) {
  if (absl::IsUnavailable(answer.status()) ||
      (answer.ok() && answer->status == Relay::kMisdirected))
    return std::nullopt;
  // It has no Retry-After, or clients would make the write a second time.
  if (!answer.ok()) {
    return ErrorResponse(ApiError(504, "Timeout",
                                  Concat("the leader did not answer, so the request may or may not "
                                         "have taken effect: ",
                                         MessageOf(answer.status()))));
  }
  HttpResponse response{.status = answer->status, .body = std::move(answer->body)};
  for (auto& header : answer->headers) {
    if (IsOneOf(header.first, {"content-type", "warning", "retry-after"}))
      response.headers.push_back(std::move(header));
  }
  return response;
}

}  // namespace

bool NeedsLeader(const HttpRequest& request, const Url& url) {
  const std::vector<std::string>& path = url.segments();
  if (path.size() < 3 || PassageTarget::Parse(url)) return false;
  if (path[0] == "muster") return path[2] == "minions";
  if (path[0] == "apis" && path[1] == "metrics.k8s.io")
    return path.size() > 3 && !url.Flag("watch");
  return IsOneOf(path[0], {"api", "apis"}) && !IsOneOf(request.method, {"GET", "HEAD"});
}

void Relay::Send(const HttpRequest& request,
                 std::function<void(std::optional<HttpResponse>)> done) {
  const std::string leader = replica_.leader_url();
  std::string_view address = leader;
  if (!ConsumePrefix(address, "https://")) return done(std::nullopt);
  PeerAccess access = access_();
  HttpPool::Request onward{.method = request.method,
                           .url = Concat("https://", kPeerName, request.target),
                           .address = std::string(address),
                           .headers = {{std::string(kCallerHeader), EncodeCaller(*request.user)}},
                           .body = request.body,
                           .authority = std::move(access.authority),
                           .certificate = std::move(access.certificate),
                           .key = std::move(access.key)};
  for (const auto& header : request.headers) {
    if (IsOneOf(header.first, {"accept", "content-type", "user-agent"}))
      onward.headers.push_back(header);
  }
  pool_.Send(std::move(onward),
             [done = std::move(done)](absl::StatusOr<HttpPool::Response> answer) {
               done(ForCaller(std::move(answer)));
             });
}

void Relay::Prompt(std::string target, std::function<void()> done) {
  Send({.method = "GET",
        .target = std::move(target),
        .user = std::make_shared<User>(User{std::string(kPeerUser), {std::string(kMastersGroup)}})},
       [this, done = std::move(done)](const std::optional<HttpResponse>&) {
         replica_.AwaitPresent([done](const absl::Status&) { done(); });
       });
}

}  // namespace muster
