#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>

#include "store/write/request.h"

namespace muster {

class Dialogue;

// An event before it has a revision.
struct Change {
  EventType type;
  std::shared_ptr<Object> object;
};

struct Prepared {
  bool awaits_webhooks() const { return IsAwaitingWebhooks(outcome.status()); }

  // One transaction. There is none after a refusal, a dry run or a write that changes nothing.
  absl::InlinedVector<Change, 1> changes;
  absl::StatusOr<Outcome> outcome;
  std::vector<std::string> warnings_of_refusal;
  ReadSet reads;
  std::shared_ptr<Dialogue> dialogue;  // If any webhook matches the write.
};

// Works out what `request` does to `state`: it patches, defaults, admits and validates.
// Every write comes through here. It changes nothing, so any thread may call it.
// `dialogue` is that of an earlier call for the same write, and stands in for the time and
// `random`.
Prepared Prepare(const State& state, const Request& request, const RuleOptions& options,
                 WallTime now, Random& random, std::shared_ptr<Dialogue> dialogue = nullptr);

// Whether there is any admission webhook or policy.
bool HasAdmissionExtensions(const State& state);

}  // namespace muster
