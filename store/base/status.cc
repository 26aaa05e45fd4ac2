#include "store/base/status.h"

#include <cstdio>
#include <cstdlib>

namespace muster {

absl::Status Within(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", context, MessageOf(status))};
}

void Crash(std::string_view invariant, std::source_location where) {
  fmt::print(stderr, "muster: {}:{}: broken invariant: {}\n", where.file_name(), where.line(),
             invariant);
  std::abort();
}

}  // namespace muster
