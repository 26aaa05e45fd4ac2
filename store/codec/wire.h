// Reads and edits protobuf bytes in place, for code that needs one field and not a whole parse.
// The bytes must be Muster's own: well formed, with fields in the order of their numbers.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "store/base/appender.h"

namespace muster {

enum class WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2 };

struct WireField {
  uint32_t number = 0;
  uint64_t integer = 0;    // Of a varint.
  std::string_view bytes;  // Of any other field.
  std::string_view whole;  // With the tag.
};

// The fields of a message, for a range-based for loop.
class WireFields {
 public:
  explicit WireFields(std::string_view message) : next_(message.begin()), end_(message.end()) {
    ++*this;
  }

  WireFields begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return done(); }
  bool done() const { return field_.number == 0; }
  const WireField& operator*() const { return field_; }
  const WireField* operator->() const { return &field_; }

  WireFields& operator++() {
    field_ = {};
    if (next_ >= end_) return *this;
    const char* start = next_;
    const uint64_t tag = ReadVarint();
    field_.number = static_cast<uint32_t>(tag >> 3);
    const auto type = static_cast<WireType>(tag & 7);
    if (type == WireType::kVarint) {
      field_.integer = ReadVarint();
    } else {
      const size_t size = type == WireType::kBytes ? ReadVarint() : sizeof(double);
      field_.bytes = {next_, size};
      next_ += size;
    }
    field_.whole = {start, next_};
    return *this;
  }

 private:
  uint64_t ReadVarint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<uint8_t>(*next_++);
      value |= static_cast<uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
  }

  const char* next_;
  const char* end_;
  WireField field_;
};

// Returns the first field with that number. An absent one has the number 0 and empty values.
inline WireField FindField(std::string_view message, uint32_t number) {
  for (const WireField& field : WireFields(message)) {
    if (field.number >= number) return field.number == number ? field : WireField();
  }
  return {};
}

// Follows `path` through nested messages, and returns the string or message at its end.
inline std::string_view BytesAt(std::string_view message, std::initializer_list<uint32_t> path) {
  for (const uint32_t number : path) message = FindField(message, number).bytes;
  return message;
}

inline void AddVarint(Appender& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.Add(static_cast<char>(value | 0x80));
  out.Add(static_cast<char>(value));
}

inline void AddTag(Appender& out, uint32_t number, WireType type) {
  AddVarint(out, number << 3 | static_cast<uint32_t>(type));
}

inline void AddIntegerField(Appender& out, uint32_t number, int64_t value) {
  AddTag(out, number, WireType::kVarint);
  AddVarint(out, value);
}

inline void AddBytesField(Appender& out, uint32_t number, std::string_view bytes) {
  AddTag(out, number, WireType::kBytes);
  AddVarint(out, bytes.size());
  out.Add(bytes);
}

// Adds a message whose length is known only once `add_body()` has added it, and returns that.
// One byte is left for the length, which suffices for most; a longer message is moved along.
template <typename AddBody>
size_t AddMessageField(Appender& out, uint32_t number, AddBody add_body) {
  AddTag(out, number, WireType::kBytes);
  out.Add('\0');
  const size_t body = out.size();
  add_body();
  const size_t length = out.size() - body;
  const size_t more = (std::bit_width(length | 1) - 1) / 7;
  if (more > 0) {
    out.Extend(more);
    std::memmove(out.data() + body + more, out.data() + body, length);
  }
  for (size_t i = 0; i <= more; ++i)
    out.data()[body - 1 + i] = static_cast<char>(length >> 7 * i | (i < more ? 0x80 : 0));
  return length;
}

// Returns `message` with the string or message at `number` set to `bytes`, or removed if empty.
std::string WithField(std::string_view message, uint32_t number, std::string_view bytes);

// The same for a field of the message at `outer`.
std::string WithInnerField(std::string_view message, uint32_t outer, uint32_t number,
                           std::string_view bytes);

}  // namespace muster
