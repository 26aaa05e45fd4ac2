// Requests and responses, whatever carries them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/access/user.h"

namespace muster {

inline constexpr size_t kMaxBodyBytes = size_t{3} << 20;
inline constexpr size_t kMaxHeaderBytes = size_t{1} << 20;

// Names are in lower case.
using Headers = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  // Returns the first value of the header, or nothing.
  std::string_view Header(std::string_view name) const {
    for (const auto& [key, value] : headers) {
      if (key == name) return value;
    }
    return {};
  }

  std::string method;
  std::string target;  // The path and the query, as they were sent.
  Headers headers;
  std::string body;
  bool is_too_large = false;         // Then the body is empty.
  std::shared_ptr<const User> user;  // By a valid client certificate; otherwise nullptr.
  bool has_bad_certificate = false;  // One was shown, but it does not prove a user.
};

// The rest of a body, made only as fast as the client takes it. It is destroyed, on its loop,
// when it has ended or the client has gone.
class BodyStream {
 public:
  enum class Flow : uint8_t {
    kMore,  // Read again.
    kIdle,  // Read again after a wake.
    kEnd,
  };

  // About how much one Read should add, so that other requests get their turn.
  static constexpr size_t kSliceBytes = size_t{128} << 10;

  virtual ~BodyStream() = default;

  // Fills the empty string `out` with what is ready, which may be nothing.
  virtual Flow Read(std::string& out) = 0;

  void set_wake(std::function<void()> wake) { wake_ = std::move(wake); }

 protected:
  void Wake() const {
    if (wake_) wake_();
  }

 private:
  std::function<void()> wake_;
};

struct HttpResponse {
  int status = 200;
  std::string_view content_type;  // A constant.
  std::string body;
  Headers headers;
  std::unique_ptr<BodyStream> rest;
};

// Is called once, then or later, on the loop that the request came in on.
using Respond = std::function<void(HttpResponse)>;
using Handler = std::function<void(HttpRequest, Respond)>;

}  // namespace muster
