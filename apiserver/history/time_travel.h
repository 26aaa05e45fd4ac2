// The read API under /at/WHEN.
#pragma once

#include <string>
#include <variant>

#include "apiserver/history/past_states.h"
#include "apiserver/rest/call.h"

namespace muster {

// A GET by a user who has the grant for the past.
struct PastRequest {
  std::string when;
  State present;  // Which says what the user may read.
  HttpRequest http;
  Url url;  // Without /at/WHEN.
};

// A watch that is allowed, and is to be opened on the loop that its request came in on.
struct PastWatch {
  Call call;
  State state;
};

using PastAnswer = std::variant<HttpResponse, PastWatch>;

// Call it on the loop of `states`.
PastAnswer AnswerFromPast(const PastRequest& request, const Store& store, PastStates& states);

}  // namespace muster
