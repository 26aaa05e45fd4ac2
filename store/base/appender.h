#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace muster {

// Appends to a string, several times faster than std::string::append does for the tiny pieces
// that the codecs write. The string holds spare bytes until this object is gone.
class Appender {
 public:
  explicit Appender(std::string& target)
      : target_(target), next_(target.data() + target.size()), end_(next_) {}
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;
  ~Appender() { target_.resize(size()); }

  void Add(char byte) { *Extend(1) = byte; }
  void Add(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(Extend(bytes.size()), bytes.data(), bytes.size());
  }
  void AddDecimal(int64_t number) {
    constexpr size_t kLongest = 20;
    char* start = Extend(kLongest);
    next_ = std::to_chars(start, start + kLongest, number).ptr;
  }

  // Adds `count` bytes for the caller to fill, and returns the first.
  char* Extend(size_t count) {
    if (static_cast<size_t>(end_ - next_) < count) [[unlikely]]
      Grow(count);
    next_ += count;
    return next_ - count;
  }

  void Truncate(size_t new_size) { next_ = target_.data() + new_size; }
  size_t size() const { return next_ - target_.data(); }
  char* data() { return target_.data(); }

 private:
  [[gnu::noinline]] void Grow(size_t count) {
    constexpr size_t kSpareBytes = 1024;
    const size_t used = size();
    target_.resize(used + count + kSpareBytes);
    next_ = target_.data() + used;
    end_ = target_.data() + target_.size();
  }

  std::string& target_;
  char* next_;
  char* end_;
};

// Returns what `write(appender)` adds.
template <typename Write>
std::string Encoded(Write write) {
  std::string bytes;
  {
    Appender out(bytes);
    write(out);
  }
  return bytes;
}

}  // namespace muster
