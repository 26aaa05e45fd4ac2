#include "cmd/client/progress.h"

#include <fmt/core.h>

#include <utility>

#include "store/base/text.h"

namespace muster {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

void Progress::Show(std::string_view doing, size_t done, size_t of) {
  using namespace std::chrono_literals;
  if (!is_terminal_ || std::chrono::steady_clock::now() < last_ + 200ms) return;
  last_ = std::chrono::steady_clock::now();
  is_shown_ = true;
  fmt::print(stderr, "{}{}: {}{}", kEraseLine, Printable(doing), done,
             of > 0 ? fmt::format(" of {}", of) : "");
}

void Progress::Clear() {
  if (std::exchange(is_shown_, false)) fmt::print(stderr, "{}", kEraseLine);
}

}  // namespace muster
