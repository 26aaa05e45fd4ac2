#include "store/extend/dialogue.h"

#include "store/base/random.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {

std::optional<absl::StatusOr<Json>> Dialogue::Ask(std::string_view webhook,
                                                  HttpPool::Request request, Json review) {
  constexpr size_t kMostQuestions = 500;
  constexpr size_t kMostAnswerBytes = size_t{16} << 20;
  const std::string question = Concat(webhook, ToText(review));
  const auto found = exchanges_.find(question);
  if (found == exchanges_.end()) {
    if (exchanges_.size() >= kMostQuestions)
      return absl::ResourceExhaustedError("the object keeps changing while it is being admitted");
    thread_local Random random;
    Exchange& exchange =
        *(exchanges_[question] = std::make_unique<Exchange>(random.Uid(), std::move(request)));
    review.Slot("request").Slot("uid") = exchange.uid;
    exchange.request.body = ToText(review);
    exchange.request.headers = {{"content-type", "application/json"},
                                {"accept", "application/json"},
                                {"user-agent", "kube-apiserver-admission"}};
    exchange.request.most_bytes = kMostAnswerBytes;
    unsent_.push_back(&exchange);
    return std::nullopt;
  }
  const Exchange& exchange = *found->second;
  if (Contains(unsent_, &exchange)) return std::nullopt;
  if (!exchange.response.ok()) return exchange.response.status();
  if (exchange.response->status != 200)
    return Failure("it answered with status {}", exchange.response->status);
  absl::StatusOr<Json> answer = ParseJson(exchange.response->body);
  if (!answer.ok()) return Failure("its answer is not JSON");
  Json response = answer->Take("response");
  // The first versions of these reviews asked less of an answer.
  const bool is_strict = review["apiVersion"].text().ends_with("/v1");
  if (!response.is_object() || (is_strict && ((*answer)["kind"] != review["kind"] ||
                                              (*answer)["apiVersion"] != review["apiVersion"] ||
                                              response["uid"].text() != exchange.uid))) {
    return Failure("its answer is not the {} of {} with the uid of the request",
                   review["kind"].text(), review["apiVersion"].text());
  }
  return response;
}

void Dialogue::Send(HttpPool& pool, std::function<void()> done) {
  const std::vector<Exchange*> sending = std::move(unsent_);
  unanswered_ = sending.size();
  const auto shared = std::make_shared<std::function<void()>>(std::move(done));
  for (Exchange* exchange : sending) {
    pool.Send(std::move(exchange->request),
              [this, exchange, shared](absl::StatusOr<HttpPool::Response> response) {
                exchange->response = std::move(response);
                if (--unanswered_ == 0) std::exchange(*shared, {})();
              });
  }
}

}  // namespace muster
