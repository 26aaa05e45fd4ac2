#include "controller/client/client.h"

#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {

absl::Status Client::Stream(const ClientRequest& request,
                            const std::function<void(std::string_view)>& receive) {
  int code = 0;
  std::string refusal;
  RETURN_IF_ERROR(Exchange(request, [&](int status, std::string_view part) {
    code = status;
    status / 100 == 2 ? receive(part) : void(refusal += part);
  }));
  if (code / 100 == 2) return absl::OkStatus();
  std::string message = ParseJson(refusal).value_or(Json())["message"].text();
  if (message.empty())
    message = fmt::format("the server answered {} to {} {}", code, request.method, request.target);
  return ErrorOfHttp(code, message);
}

absl::StatusOr<std::string> Client::Text(const ClientRequest& request) {
  std::string body;
  RETURN_IF_ERROR(Stream(request, [&](std::string_view part) { body += part; }));
  return body;
}

absl::StatusOr<Json> Client::Call(const ClientRequest& request) {
  ASSIGN_OR_RETURN(const std::string body, Text(request));
  absl::StatusOr<Json> json = ParseJson(body);
  if (!json.ok()) return Failure("the server's reply is unreadable: {}", MessageOf(json.status()));
  return json;
}

absl::Status ErrorOfHttp(int64_t code, const std::string& message) {
  switch (code) {
    case 401:
      return absl::UnauthenticatedError("the server does not accept the credentials: " + message);
    case 403:
      return absl::PermissionDeniedError(message);
    case 404:
      return absl::NotFoundError(message);
    case 410:
      return absl::OutOfRangeError(message);
    default:
      return absl::FailedPreconditionError(message);
  }
}

}  // namespace muster
