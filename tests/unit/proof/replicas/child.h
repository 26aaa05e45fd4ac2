#pragma once

#include <sys/types.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "store/base/status.h"

namespace muster::proof {

// A program that is started again and again. It dies with this object, and with the thread that
// started it, so that a test that crashes leaves nothing behind.
class Child {
 public:
  Child() = default;
  ~Child() { Kill(); }

  // All that it prints is added to `output`.
  absl::Status Start(const std::vector<std::string>& words, const std::filesystem::path& output);

  // These do nothing unless it has been started.
  void Signal(int number) const;
  void Kill();

  // Fails if it has ended by itself.
  absl::Status CheckAlive();

  // 0 unless it has been started. Thread-safe.
  pid_t pid() const { return pid_; }

 private:
  std::atomic<pid_t> pid_ = 0;
};

}  // namespace muster::proof
