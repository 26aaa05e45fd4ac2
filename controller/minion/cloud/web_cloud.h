#pragma once

#include <functional>
#include <optional>

#include "controller/minion/cloud/cloud.h"
#include "controller/minion/cloud/web.h"
#include "store/base/random.h"
#include "store/value/json.h"

namespace muster {

// A cloud with an HTTP API. This does the logging in, retrying and paging.
class WebCloud : public Cloud {
 public:
  absl::StatusOr<std::vector<Minion>> List(const Patience& patience) final;

 protected:
  struct Login {
    std::vector<std::string> headers;
    AwsSignature signature;
    std::optional<Duration> life;  // Without it, the login is kept until it is refused.
  };

  // What the body of an error says.
  struct Complaint {
    std::string message;
    bool is_passing = false;  // Beyond what the status shows.
    bool blames_login = false;
  };

  explicit WebCloud(std::string authority_file) : web_(std::move(authority_file)) {}

  virtual absl::StatusOr<std::vector<Minion>> ListMachines() = 0;
  virtual absl::StatusOr<Login> LogIn() = 0;
  virtual Complaint ReadComplaint(const std::string& body) const = 0;

  // Fails unless the status is one of success, with NotFound for 404, Unimplemented for 406 and
  // Unauthenticated for a refused login. An outage is first tried again, with back-off.
  absl::StatusOr<WebReply> Send(const WebRequest& request);
  absl::StatusOr<Json> SendForJson(const WebRequest& request);

  // As Send, with the login, which is renewed when it is old, and once if it is refused.
  absl::StatusOr<WebReply> Call(const WebRequest& request);
  absl::StatusOr<Json> CallForJson(const WebRequest& request);
  absl::Status KeepLoggedIn();

  // Calls `read_page` with the token that it returned before, until that is empty.
  absl::Status ForEachPage(
      const std::function<absl::StatusOr<std::string>(const std::string& token)>& read_page) const;

  // Keeps `secret` out of errors, even if a server repeats it. Returns it.
  std::string Conceal(std::string secret);

  const Patience& patience() const { return patience_; }

  // Says where the credentials are from, when they are refused.
  std::string credentials_name_;

 private:
  absl::Status Judge(const WebRequest& request, const WebReply& reply) const;
  bool WaitToRetry(int attempt, Duration at_least);

  Web web_;
  Patience patience_;
  Random random_;
  std::optional<Login> login_;
  Patience::Clock::time_point renew_at_;
  std::vector<std::string> secrets_;  // The newest last.
};

absl::StatusOr<Json> JsonOf(const absl::StatusOr<WebReply>& reply);

// A string, or a number as text: providers and people write either.
std::string TextOf(const Json& scalar);
inline int64_t NumberOf(const Json& scalar) { return CountOf(TextOf(scalar)); }

// How long it is until an RFC 3339 time.
std::optional<Duration> TimeUntil(std::string_view time);

}  // namespace muster
