#include "store/codec/wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "store/base/text.h"

namespace muster {
namespace {

// A message as what precedes a field and what follows it.
struct Around {
  Around(std::string_view message, uint32_t number) {
    size_t start = 0;
    size_t size = 0;
    for (const WireField& field : WireFields(message)) {
      if (field.number > number) break;
      (field.number < number ? start : size) += field.whole.size();
    }
    before = message.substr(0, start);
    after = message.substr(start + size);
  }

  std::string_view before;
  std::string_view after;
};

// The tag and the length of a string or a message. An empty one has none.
class Header {
 public:
  Header(uint32_t number, size_t length) {
    if (length == 0) return;
    using google::protobuf::io::CodedOutputStream;
    const uint32_t tag = number << 3 | static_cast<uint32_t>(WireType::kBytes);
    uint8_t* const after_tag = CodedOutputStream::WriteVarint32ToArray(tag, bytes_.data());
    size_ = CodedOutputStream::WriteVarint64ToArray(length, after_tag) - bytes_.data();
  }

  std::string_view view() const { return BytesAsText(bytes_.data(), size_); }

 private:
  std::array<uint8_t, 16> bytes_{};
  size_t size_ = 0;
};

}  // namespace

std::string WithField(std::string_view message, uint32_t number, std::string_view bytes) {
  const Around field(message, number);
  return Concat(field.before, Header(number, bytes.size()).view(), bytes, field.after);
}

std::string WithInnerField(std::string_view message, uint32_t outer, uint32_t number,
                           std::string_view bytes) {
  const Around parent(message, outer);
  const Around field(BytesAt(message, {outer}), number);
  const Header header(number, bytes.size());
  const size_t size =
      field.before.size() + header.view().size() + bytes.size() + field.after.size();
  return Concat(parent.before, Header(outer, size).view(), field.before, header.view(), bytes,
                field.after, parent.after);
}

}  // namespace muster
