// Kubernetes' protobuf envelope, and the comparison of stored bytes.
#pragma once

#include <string>
#include <string_view>

#include "store/codec/from_json.h"
#include "store/codec/to_json.h"

namespace muster {

// Reads a request's body, which need not be trusted, into the same bytes that FromJson gives.
absl::StatusOr<Decoded> FromProtobuf(const Type& type, std::string_view body);

// Adds `bytes` inside the envelope that names their kind.
void AddProtobuf(Appender& out, TypeMeta meta, std::string_view bytes);

// Adds all that comes before those bytes, of which there will be `size`.
void AddProtobufStart(Appender& out, TypeMeta meta, size_t size);

// Whether two encodings mean the same. Muster's own differ only where one writes an empty message
// that has no presence and the other leaves it out.
bool Equivalent(const Type& type, std::string_view left, std::string_view right);

template <typename Message>
bool Equivalent(const Message& left, const Message& right) {
  return Equivalent(TypeOf<Message>(), left.SerializeAsString(), right.SerializeAsString());
}

// Parses bytes that Muster itself encoded.
template <typename Message>
Message Parse(std::string_view bytes) {
  Message message;
  Require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "stored bytes parse");
  return message;
}

}  // namespace muster
