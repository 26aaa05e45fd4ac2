// How a store's writes wait for webhooks: away from the core, so that no other write waits too.
#include "store/engine/store.h"
#include "store/engine/switchboard.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

constexpr auto kLongestDialogue = std::chrono::minutes(1);

}  // namespace

bool Store::AwaitsWebhooks(const Submission& submission) {
  return std::ranges::any_of(submission.writes, [](const PendingWrite& write) {
    return write.prepared.awaits_webhooks();
  });
}

void Store::Consult(Submission submission) {
  std::vector<std::shared_ptr<Dialogue>> dialogues;
  for (const PendingWrite& write : submission.writes) {
    if (write.prepared.awaits_webhooks()) dialogues.push_back(write.prepared.dialogue);
  }
  const auto waiting = std::make_shared<Submission>(std::move(submission));
  switchboard_->Ask(std::move(dialogues), [this, waiting](bool is_answered) {
    if (is_answered) return TakeAnswers(std::move(*waiting));
    for (PendingWrite& write : waiting->writes) {
      if (!write.is_settled)
        write.prepared.outcome = ApiError(503, "ServiceUnavailable",
                                          "the server stopped waiting for webhooks; try again");
    }
    waiting->done(std::move(waiting->writes));
  });
}

void Store::TakeAnswers(Submission submission) {
  const State state = Snapshot();
  Random unused(0);
  bool has_changes = false;
  for (auto& [request, prepared, is_settled] : submission.writes) {
    if (prepared.awaits_webhooks())
      prepared = muster::Prepare(state, request, options_.rules, {}, unused, prepared.dialogue);
    // An object that changes faster than a webhook answers would be asked about for ever.
    if (prepared.awaits_webhooks() && Now().wall - prepared.dialogue->now() > kLongestDialogue) {
      prepared.outcome = ApiError(504, "Timeout", "webhooks did not admit the request in a minute");
      is_settled = true;
    }
    has_changes |= !is_settled && !prepared.changes.empty();
  }
  if (AwaitsWebhooks(submission)) return Consult(std::move(submission));
  has_changes ? Enqueue(std::move(submission)) : submission.done(std::move(submission.writes));
}

void Store::Ask(Inquiry inquiry) {
  switchboard_->Ask({std::move(inquiry.dialogue)},
                    [this, resume = std::move(inquiry.resume)](bool is_answered) {
                      Enqueue({.done = [](const std::vector<PendingWrite>&) {},
                               .resume = std::bind_front(resume, is_answered)});
                    });
}

}  // namespace muster
