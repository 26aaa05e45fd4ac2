#include "store/value/index_set.h"

#include "store/base/text.h"

namespace muster {

std::optional<IndexSet> IndexSet::Parse(std::string_view text) {
  IndexSet set;
  for (const std::string_view interval : Split(text, ',')) {
    const auto [from, to] = Cut(interval, '-');
    const bool is_range = Has(interval, "-");
    const int64_t first = ParseInteger<int32_t>(from).value_or(-1);
    const int64_t last = is_range ? ParseInteger<int32_t>(to).value_or(-1) : first;
    if (first < set.end() || (is_range && last <= first)) return std::nullopt;
    set.Insert(first, last);
  }
  return set;
}

// Only the ends of the interval may touch others.
void IndexSet::Insert(int64_t first, int64_t last) {
  if (Contains(first)) return;
  if (const auto next = lasts_.extract(last + 1)) last = next.mapped();
  if (Contains(first - 1)) first = std::prev(lasts_.lower_bound(first))->first;
  lasts_[first] = last;
}

void IndexSet::Truncate(int64_t end) {
  lasts_.erase(lasts_.lower_bound(end), lasts_.end());
  if (this->end() > end) lasts_.rbegin()->second = end - 1;
}

int64_t IndexSet::FirstMissing(int64_t from) const {
  const auto after = lasts_.upper_bound(from);
  return after == lasts_.begin() ? from : std::max(from, std::prev(after)->second + 1);
}

int64_t IndexSet::size() const {
  int64_t count = 0;
  for (const auto& [first, last] : lasts_) count += last - first + 1;
  return count;
}

int64_t IndexSet::CountShared(const IndexSet& other) const {
  int64_t count = 0;
  auto left = lasts_.begin();
  auto right = other.lasts_.begin();
  while (left != lasts_.end() && right != other.lasts_.end()) {
    count += std::max<int64_t>(
        std::min(left->second, right->second) - std::max(left->first, right->first) + 1, 0);
    left->second < right->second ? ++left : ++right;
  }
  return count;
}

std::string IndexSet::ToString() const {
  std::string text;
  for (const auto& [first, last] : lasts_) {
    text += Concat(text.empty() ? "" : ",", std::to_string(first));
    if (last > first) text += Concat(last == first + 1 ? "," : "-", std::to_string(last));
  }
  return text;
}

}  // namespace muster
