// Errors as the Kubernetes API reports them, carried in an absl::Status.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"

namespace muster {

namespace metav1 {
class Status;
}

struct Cause {
  std::string reason;
  std::string message;
  std::string field;
};

// What an error is about. `kind` is the plural in most errors, as it is in Kubernetes.
struct Subject {
  std::string_view group;
  std::string_view kind;
  std::string_view name;
};

absl::Status ApiError(int code, std::string_view reason, std::string_view message,
                      Subject subject = {}, const std::vector<Cause>& causes = {});

absl::Status NotFound(Subject subject);
absl::Status AlreadyExists(Subject subject);
absl::Status Conflict(Subject subject, std::string_view why);
absl::Status Forbidden(Subject subject, std::string_view why,
                       const std::vector<Cause>& causes = {});
absl::Status Invalid(Subject subject, const std::vector<Cause>& causes);

// Any error has an API form: InvalidArgument is 400, and the rest are 500.
metav1::Status ToApiStatus(const absl::Status& error);
int HttpCodeOf(const absl::Status& error);

}  // namespace muster
