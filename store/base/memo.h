#pragma once

#include <absl/hash/hash.h>

#include <string>
#include <string_view>
#include <vector>

#include "store/base/appender.h"
#include "store/base/text.h"

namespace muster {

// Remembers what a pure function made of the inputs that keep coming back, as the parts of pods
// from one template do. An input that comes once costs only a hash. It holds at most 8 MB, and is
// not thread-safe.
class Memo {
 public:
  // Adds to `out` what `add()` would. That must depend on nothing but `kind`, which is only
  // compared, and `input`. `add` may use this memo too.
  template <typename AddResult>
  void Add(Appender& out, const void* kind, std::string_view input, AddResult add) {
    if (input.size() > kLargestEntryBytes / 2) return add();
    // Debian's Abseil hashes its own string_view several times faster than the standard one.
    const size_t hash = absl::HashOf(kind, absl::string_view(input.data(), input.size()));
    Entry& entry = entries_[hash % kEntries];
    if (entry.hash == hash && entry.kind == kind && entry.input() == input)
      return out.Add(entry.result());

    const size_t start = out.size();
    add();
    const std::string_view result(out.data() + start, out.size() - start);
    const bool has_come_before = std::exchange(entry.last_stranger, hash) == hash;
    if (!has_come_before || input.size() + result.size() > kLargestEntryBytes) return;
    entry.hash = hash;
    entry.kind = kind;
    entry.input_size = input.size();
    entry.bytes = Concat(input, result);
  }

 private:
  static constexpr size_t kEntries = 1024;
  static constexpr size_t kLargestEntryBytes = 8192;

  struct Entry {
    std::string_view input() const { return std::string_view(bytes).substr(0, input_size); }
    std::string_view result() const { return std::string_view(bytes).substr(input_size); }

    size_t hash = 0;
    size_t last_stranger = 0;  // The hash of the last input that fell here and was not known.
    const void* kind = nullptr;
    size_t input_size = 0;
    std::string bytes;
  };

  std::vector<Entry> entries_ = std::vector<Entry>(kEntries);
};

}  // namespace muster
