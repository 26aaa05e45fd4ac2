#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "store/base/status.h"
#include "store/base/time.h"

namespace muster {

// Makes HTTPS requests side by side, on one thread, over connections that it keeps. No request is
// ever sent twice, and no redirect is followed. Thread-safe.
class HttpPool {
 public:
  using Fields = std::vector<std::pair<std::string, std::string>>;

  struct Request {
    std::string method = "POST";
    std::string url;
    std::string address;  // The HOST:PORT to dial, if it is not that of `url`.
    Fields headers;
    std::string body;
    // In PEM. Without an authority, the system's are trusted.
    std::string authority;
    std::string certificate;
    std::string key;
    bool skips_verification = false;
    Duration timeout = std::chrono::seconds(60);
    size_t most_bytes = SIZE_MAX;  // Of the answer.
  };

  struct Response {
    int status = 0;
    Fields headers;  // With names in lower case.
    std::string body;
  };

  // The error is Unavailable only if the request was certainly not sent.
  using Done = std::function<void(absl::StatusOr<Response>)>;

  HttpPool();
  HttpPool(const HttpPool&) = delete;
  HttpPool& operator=(const HttpPool&) = delete;
  // Fails what is under way.
  ~HttpPool();

  // Calls `done` once, later, on the pool's thread. It must not block.
  void Send(Request request, Done done);

  // Fails what is under way, soon.
  void Abandon();

 private:
  class Worker;

  const std::unique_ptr<Worker> worker_;
};

}  // namespace muster
