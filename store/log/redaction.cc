#include "store/log/redaction.h"

#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/value/api_error.h"
#include "store/value/entries.h"

namespace muster {
namespace {

// Other tools keep a copy as kubectl does, each under a name of its own.
bool HoldsManifest(const util::StringEntry& annotation) {
  return annotation.key() == "kubectl.kubernetes.io/last-applied-configuration" ||
         Has(annotation.value(), R"("data":)") || Has(annotation.value(), R"("stringData":)");
}

}  // namespace

std::string RedactSecret(std::string_view secret) {
  auto redacted = Parse<corev1::Secret>(secret);
  for (auto& entry : *redacted.mutable_data()) entry.clear_value();
  for (auto& entry : *redacted.mutable_string_data()) entry.clear_value();
  Labels* annotations = redacted.mutable_metadata()->mutable_annotations();
  EraseIf(annotations, HoldsManifest);
  Slot(annotations, kRedactedAnnotation) = "true";
  return redacted.SerializeAsString();
}

bool IsRedactedSecret(const Object& object) {
  if (!object.Is(kSecrets)) return false;
  for (const WireField& field : WireFields(object.metadata().bytes())) {
    if (field.number == metav1::ObjectMeta::kAnnotationsFieldNumber &&
        BytesAt(field.bytes, {1}) == kRedactedAnnotation)
      return true;
  }
  return false;
}

absl::Status WithheldSecret(std::string_view name) {
  return ApiError(409, "Conflict",
                  fmt::format("the Secret {} came here without its values, as from an import; "
                              "delete it, or write it again with all of them",
                              Quoted(name)),
                  {"", kSecrets, name});
}

}  // namespace muster
