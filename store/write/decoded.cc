#include "store/write/decoded.h"

#include "store/base/text.h"
#include "store/value/api_error.h"

namespace muster {

void PruneDecoded(const Request& request, Decoded& decoded) {
  const auto& prune = request.resource->traits().prune;
  if (prune && !request.has_own_type()) decoded.bytes = prune(decoded.bytes, decoded.complaints);
}

absl::Status CheckKind(const Request& request, const Decoded& decoded) {
  const TypeMeta expected = request.type_meta();
  if (request.resource->custom != nullptr && !request.has_own_type() &&
      request.verb != Verb::kPatch) {
    if (decoded.kind.empty()) return BadInput("Object 'Kind' is missing");
    if (decoded.kind != expected.kind)
      return Invalid(
          {request.resource->group, expected.kind, MetadataView(decoded.bytes).name()},
          {{"FieldValueInvalid",
            Concat("Invalid value: ", Quoted(decoded.kind), ": must be ", expected.kind), "kind"}});
  }
  if (!IsOneOf(decoded.kind, {"", expected.kind}) ||
      !IsOneOf(decoded.api_version, {"", expected.api_version})) {
    return BadInput("{} in version {} cannot be handled as a {} in version {}",
                    Quoted(decoded.kind), Quoted(decoded.api_version), expected.kind,
                    expected.api_version);
  }
  return absl::OkStatus();
}

absl::Status HeedComplaints(const Request& request, std::vector<std::string> complaints,
                            std::vector<std::string>& warnings) {
  if (complaints.empty() || request.field_validation == FieldValidation::kIgnore)
    return absl::OkStatus();
  if (request.field_validation == FieldValidation::kStrict) {
    return BadInput("{0} in version \"{1}\" cannot be handled as a {0}: strict decoding error: {2}",
                    request.type_meta().kind, request.resource->version, Join(complaints, ", "));
  }
  std::ranges::move(complaints, std::back_inserter(warnings));
  return absl::OkStatus();
}

}  // namespace muster
