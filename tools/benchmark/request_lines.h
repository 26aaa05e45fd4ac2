// A file of requests has one on each line: a method, a path, a content type and a body, between
// tabs. Without a body, the content type is that of the answer.
#pragma once

#include <cstring>
#include <string_view>
#include <tuple>
#include <utility>

#include "connection.h"
#include "store/base/text.h"

namespace muster::benchmark {

// Takes the first line off `requests`.
inline void TakeRequest(std::string_view& requests, Exchange& exchange) {
  std::tie(exchange.body, requests) = Cut(requests, '\n');
  for (std::string_view* field : {&exchange.method, &exchange.path, &exchange.content_type})
    std::tie(*field, exchange.body) = Cut(exchange.body, '\t');
  const bool names_answer = exchange.body.empty() && !exchange.content_type.empty();
  exchange.accept = names_answer ? std::exchange(exchange.content_type, {}) : "application/json";
}

// Returns the first string that has this key. The search is literal, to leave the cores to the
// server, and sound for the names that the workloads use.
inline std::string_view StringAfter(std::string_view json, std::string_view quoted_key) {
  const auto* at = static_cast<const char*>(
      memmem(json.data(), json.size(), quoted_key.data(), quoted_key.size()));
  return at == nullptr ? std::string_view() : Cut({at + quoted_key.size(), json.end()}, '"').first;
}

// The name of the pod that a request creates, or nothing. Its body must not have been sent yet.
inline std::string_view CreatedPod(const Exchange& request) {
  return request.method == "POST" && request.path.ends_with("/pods")
             ? StringAfter(request.body, R"("name":")")
             : std::string_view();
}

}  // namespace muster::benchmark
