#include "store/value/api_error.h"

#include <absl/strings/cord.h>

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {
namespace {

constexpr absl::string_view kPayload = "muster/api-status";

std::string Describe(Subject subject) {
  return Concat(subject.kind, subject.group.empty() ? "" : ".", subject.group,
                subject.name.empty() ? "" : " " + Quoted(subject.name));
}

absl::StatusCode CodeFor(int code, std::string_view reason) {
  if (code == 404) return absl::StatusCode::kNotFound;
  if (code == 409)
    return reason == "AlreadyExists" ? absl::StatusCode::kAlreadyExists
                                     : absl::StatusCode::kAborted;
  return absl::StatusCode::kUnknown;
}

}  // namespace

// Messages may quote a URL, whose bytes need not be UTF-8 as those of a protobuf string must.
absl::Status ApiError(int code, std::string_view reason, std::string_view message, Subject subject,
                      const std::vector<Cause>& causes) {
  metav1::Status status;
  status.set_status("Failure");
  status.set_code(code);
  status.set_reason(std::string(reason));
  status.set_message(ValidUtf8(message));
  if (!subject.kind.empty() || !causes.empty()) {
    metav1::StatusDetails& details = *status.mutable_details();
    details.set_group(std::string(subject.group));
    details.set_kind(std::string(subject.kind));
    details.set_name(ValidUtf8(subject.name));
    for (const Cause& cause : causes) {
      metav1::StatusCause& added = *details.add_causes();
      added.set_reason(cause.reason);
      added.set_message(ValidUtf8(cause.message));
      added.set_field(cause.field);
    }
  }
  absl::Status error(CodeFor(code, reason), status.message());
  error.SetPayload(kPayload, absl::Cord(status.SerializeAsString()));
  return error;
}

absl::Status NotFound(Subject subject) {
  return ApiError(404, "NotFound", Concat(Describe(subject), " not found"), subject);
}

absl::Status AlreadyExists(Subject subject) {
  return ApiError(409, "AlreadyExists", Concat(Describe(subject), " already exists"), subject);
}

absl::Status Conflict(Subject subject, std::string_view why) {
  return ApiError(409, "Conflict",
                  Concat("Operation cannot be fulfilled on ", Describe(subject), ": ", why),
                  subject);
}

absl::Status Forbidden(Subject subject, std::string_view why, const std::vector<Cause>& causes) {
  return ApiError(403, "Forbidden", Concat(Describe(subject), " is forbidden: ", why), subject,
                  causes);
}

absl::Status Invalid(Subject subject, const std::vector<Cause>& causes) {
  std::vector<std::string> lines;
  lines.reserve(causes.size());
  for (const Cause& cause : causes) lines.push_back(Concat(cause.field, ": ", cause.message));
  const std::string list = lines.size() == 1 ? lines[0] : Concat("[", Join(lines, ", "), "]");
  return ApiError(422, "Invalid", Concat(Describe(subject), " is invalid: ", list), subject,
                  causes);
}

metav1::Status ToApiStatus(const absl::Status& error) {
  if (const auto payload = error.GetPayload(kPayload))
    return Parse<metav1::Status>(std::string(*payload));
  const bool is_bad_input = absl::IsInvalidArgument(error) || absl::IsOutOfRange(error);
  return ToApiStatus(
      ApiError(is_bad_input ? 400 : 500, is_bad_input ? "BadRequest" : "", MessageOf(error)));
}

int HttpCodeOf(const absl::Status& error) { return ToApiStatus(error).code(); }

}  // namespace muster
