#pragma once

#include <unistd.h>

#include <chrono>
#include <string_view>

namespace muster {

// One line on standard error that rewrites itself, if that is a terminal and the work takes a
// while.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Clear(); }

  // `of` is 0 if it is not known.
  void Show(std::string_view doing, size_t done, size_t of);
  void Clear();

 private:
  const bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace muster
