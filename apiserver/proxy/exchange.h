// One request to another server, on a connection of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "apiserver/net/loop.h"
#include "apiserver/net/tls.h"
#include "apiserver/proxy/destination.h"

namespace muster {

struct ExchangeOptions {
  using Verdict = std::function<void(const absl::Status&)>;

  Destination destination;
  std::string request;  // As it is sent.
  bool is_head = false;
  bool may_upgrade = false;
  bool reads_errors = false;  // An error's response then has the start of its body, and no rest.
  const TlsContext* tls = nullptr;
  uint16_t own_port = 0;
  // For a kubelet. Nothing is sent until it gives its verdict, on the loop.
  std::function<void(const TlsPeer&, Verdict)> vet;
  std::shared_ptr<void> ticket;  // Is kept for as long as the connection.
};

// Calls `answer` once, later and on `loop`. The response's rest is a RelayedStream.
void StartExchange(Loop& loop, ExchangeOptions options,
                   std::function<void(absl::StatusOr<HttpResponse>)> answer);

}  // namespace muster
