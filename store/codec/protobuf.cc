#include "store/codec/protobuf.h"

#include <google/protobuf/message.h>

#include <memory>

#include "store/base/text.h"
#include "store/codec/wire.h"
#include "store/schema/proto/runtime.pb.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

constexpr std::string_view kMagic("k8s\0", 4);

bool IsValueMessage(const Field& field) {
  return field.type->is_message() && field.shape == Field::Shape::kSingle && !field.optional;
}

}  // namespace

absl::StatusOr<Decoded> FromProtobuf(const Type& type, std::string_view body) {
  if (type.open_field != 0)
    return ApiError(415, "UnsupportedMediaType", "a custom resource cannot be sent as protobuf");
  runtime::Unknown envelope;
  if (!ConsumePrefix(body, kMagic) ||
      !envelope.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
    return BadInput("the body is not in the Kubernetes protobuf envelope");
  }
  const std::unique_ptr<google::protobuf::Message> message(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type.descriptor)->New());
  if (!message->ParseFromString(envelope.raw())) {
    return BadInput("the protobuf is no {}: it is malformed or nested too deeply", type.name);
  }
  message->DiscardUnknownFields();

  // Going through JSON checks and normalises every value in the one place that knows how.
  const std::string json =
      Encoded([&](Appender& out) { AddJson(out, type, message->SerializeAsString()); });
  ASSIGN_OR_RETURN(Decoded decoded, FromJson(type, json));
  decoded.api_version = envelope.type_meta().api_version();
  decoded.kind = envelope.type_meta().kind();
  return decoded;
}

void AddProtobuf(Appender& out, TypeMeta meta, std::string_view bytes) {
  AddProtobufStart(out, meta, bytes.size());
  out.Add(bytes);
}

void AddProtobufStart(Appender& out, TypeMeta meta, size_t size) {
  out.Add(kMagic);
  AddBytesField(
      out, runtime::Unknown::kTypeMetaFieldNumber,
      WithField(WithField("", runtime::TypeMeta::kApiVersionFieldNumber, meta.api_version),
                runtime::TypeMeta::kKindFieldNumber, meta.kind));
  AddTag(out, runtime::Unknown::kRawFieldNumber, WireType::kBytes);
  AddVarint(out, size);
}

bool Equivalent(const Type& type, std::string_view left, std::string_view right) {
  if (left == right) return true;
  WireFields l(left);
  WireFields r(right);
  while (!l.done() || !r.done()) {
    const uint32_t number = l.done()   ? r->number
                            : r.done() ? l->number
                                       : std::min(l->number, r->number);
    const WireField a = l->number == number ? *l : WireField();
    const WireField b = r->number == number ? *r : WireField();
    if (a.number != 0) ++l;
    if (b.number != 0) ++r;
    if (a.whole == b.whole) continue;

    if (type.IndexOf(number) < 0) return false;
    const Field& field = type.fields[type.IndexOf(number)];
    if (!field.type->is_message() || (a.number != b.number && !IsValueMessage(field))) return false;
    const bool same =
        field.shape == Field::Shape::kMap
            ? BytesAt(a.bytes, {1}) == BytesAt(b.bytes, {1}) &&
                  Equivalent(*field.type, BytesAt(a.bytes, {2}), BytesAt(b.bytes, {2}))
            : Equivalent(*field.type, a.bytes, b.bytes);
    if (!same) return false;
  }
  return true;
}

}  // namespace muster
