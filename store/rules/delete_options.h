#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/rules/path.h"

namespace muster {

namespace metav1 {
class DeleteOptions;
}

enum class Propagation : uint8_t { kDefault, kOrphan, kBackground, kForeground };

struct DeleteOptions {
  // Reports at `at` what is wrong with `sent`.
  static DeleteOptions Read(const metav1::DeleteOptions& sent, const Path& at);

  std::optional<int64_t> grace_seconds;
  Propagation propagation = Propagation::kDefault;
  // What the object must have, if not empty.
  std::string uid;
  std::string resource_version;
  bool dry_run = false;
};

}  // namespace muster
