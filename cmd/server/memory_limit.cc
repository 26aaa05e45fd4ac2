#include "cmd/server/memory_limit.h"

#include <unistd.h>

#include "store/base/files.h"
#include "store/base/text.h"

namespace muster {

int64_t UsableMemoryBytes() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const std::string groups = ReadTextFile("/proc/self/cgroup").value_or("");
  for (std::string_view line : Split(groups, '\n')) {
    if (!ConsumePrefix(line, "0::/")) continue;
    // A group is bound by those above it. One without a limit says "max".
    for (std::filesystem::path group = line;; group = group.parent_path()) {
      const std::string limit = ReadTextFile("/sys/fs/cgroup" / group / "memory.max").value_or("");
      bytes = std::min(bytes, ParseInteger<int64_t>(Trim(limit)).value_or(bytes));
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace muster
