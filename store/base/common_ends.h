#pragma once

#include <algorithm>
#include <utility>

namespace muster {

// How many items two sequences share at their starts and, of the rest, at their ends.
template <typename Sequence>
std::pair<size_t, size_t> CommonEnds(const Sequence& left, const Sequence& right) {
  const size_t head = std::ranges::mismatch(left, right).in1 - left.begin();
  const auto differs =
      std::mismatch(left.rbegin(), left.rend() - head, right.rbegin(), right.rend() - head).first;
  return {head, differs - left.rbegin()};
}

}  // namespace muster
