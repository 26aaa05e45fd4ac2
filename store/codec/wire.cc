#include "store/codec/wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "store/base/text.h"

namespace muster {

std::string WithField(std::string_view message, uint32_t number, std::string_view bytes) {
  size_t before = 0;
  size_t replaced = 0;
  for (const WireField& field : WireFields(message)) {
    if (field.number > number) break;
    (field.number < number ? before : replaced) += field.whole.size();
  }
  using google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> header{};
  uint8_t* header_end = header.data();
  if (!bytes.empty()) {
    const uint32_t tag = number << 3 | static_cast<uint32_t>(WireType::kBytes);
    header_end = CodedOutputStream::WriteVarint32ToArray(tag, header_end);
    header_end = CodedOutputStream::WriteVarint64ToArray(bytes.size(), header_end);
  }
  return Concat(message.substr(0, before), std::string(header.data(), header_end), bytes,
                message.substr(before + replaced));
}

}  // namespace muster
