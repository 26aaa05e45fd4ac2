#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace muster {

// Fewer items are not worth a thread.
inline constexpr size_t kSmallestSlice = 4096;

// Divides `items` among a few threads, this one included. Returns what `work(first, count)` gave
// for each slice, in order.
template <typename Work>
auto InSlices(size_t items, const Work& work) {
  constexpr size_t kMaxThreads = 4;
  static const size_t kThreads =
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxThreads);
  const size_t slices = std::clamp<size_t>(items / kSmallestSlice, 1, kThreads);
  using Result = decltype(work(items, items));
  std::vector<std::future<Result>> started;
  started.reserve(slices);
  for (size_t i = 0; i < slices; ++i) {
    const size_t first = items * i / slices;
    started.push_back(std::async(i == 0 ? std::launch::deferred : std::launch::async,
                                 std::cref(work), first, items * (i + 1) / slices - first));
  }
  std::vector<Result> results;
  results.reserve(slices);
  for (std::future<Result>& each : started) results.push_back(each.get());
  return results;
}

}  // namespace muster
