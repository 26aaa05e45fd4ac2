#include "apiserver/replica/gate.h"

#include "apiserver/auth/authenticate.h"
#include "apiserver/rest/format.h"
#include "store/base/text.h"
#include "store/replica/replica.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

constexpr auto kRetryPeriod = std::chrono::milliseconds(50);
constexpr int kMostTries = 120;  // Twice what a new leader takes.

// Nothing has happened, so clients are told that they may ask again.
HttpResponse Refusal(std::string_view why) {
  HttpResponse response = ErrorResponse(
      ApiError(503, "ServiceUnavailable", Concat("this replica cannot answer now: ", why)));
  response.headers.emplace_back("retry-after", "1");
  return response;
}

}  // namespace

void ReplicaGate::Enter(HttpRequest request, Respond respond, Go go) {
  // A replica that waits for etcd is not helped by being restarted.
  if (Cut(request.target, '?').first == "/livez") return go(std::move(request), std::move(respond));
  if (entering_.empty()) loop_.Post([this] { AskBarrier(); });
  entering_.push_back({std::move(request), std::move(respond), std::move(go)});
}

void ReplicaGate::AskBarrier() {
  auto group = std::make_shared<std::vector<Held>>(std::exchange(entering_, {}));
  replica_.AwaitPresent([this, group = std::move(group)](const absl::Status& status) {
    loop_.Post([group, status] {
      for (Held& held : std::exchange(*group, {})) {
        status.ok() ? held.go(std::move(held.request), std::move(held.respond))
                    : held.respond(Refusal(MessageOf(status)));
      }
    });
  });
}

void ReplicaGate::ToLeader(HttpRequest request, Respond respond, Go go) {
  if (!request.Header(kCallerHeader).empty()) return respond({.status = Relay::kMisdirected});
  TryLeader(std::make_shared<Held>(std::move(request), std::move(respond), std::move(go)));
}

void ReplicaGate::TryLeader(const std::shared_ptr<Held>& held) {
  if (store_.leads()) return held->go(std::move(held->request), std::move(held->respond));
  if (++held->tries > kMostTries)
    return std::exchange(held->respond, {})(Refusal("it reaches no leader"));
  relay_.Send(held->request, [this, held](std::optional<HttpResponse> answer) {
    loop_.Post(
        [this, held, response = std::make_shared<std::optional<HttpResponse>>(std::move(answer))] {
          if (*response) return std::exchange(held->respond, {})(std::move(**response));
          leaderless_.push_back(held);
          if (leaderless_.size() > 1) return;
          retry_ = loop_.After(kRetryPeriod, [this] {
            for (const std::shared_ptr<Held>& each : std::exchange(leaderless_, {}))
              TryLeader(each);
          });
        });
  });
}

}  // namespace muster
