#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

// Indexes of a Job, as intervals.
class IndexSet {
 public:
  // Reads "1,3-5". Returns nothing unless they ascend.
  static std::optional<IndexSet> Parse(std::string_view text);

  void Insert(int64_t index) { Insert(index, index); }
  // Keeps those below `end`.
  void Truncate(int64_t end);

  bool Contains(int64_t index) const { return FirstMissing(index) != index; }
  int64_t FirstMissing(int64_t from) const;
  int64_t size() const;
  int64_t CountShared(const IndexSet& other) const;
  // One more than the largest.
  int64_t end() const { return lasts_.empty() ? 0 : lasts_.rbegin()->second + 1; }

  std::string ToString() const;

 private:
  void Insert(int64_t first, int64_t last);

  std::map<int64_t, int64_t> lasts_;  // By the first of each interval. No two touch.
};

}  // namespace muster
