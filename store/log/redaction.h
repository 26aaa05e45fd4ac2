// A Secret without its values, as the past, an export and a recording have it.
//
// Such a Secret may also be appended to a log, as by `import` and `record`, and is then part of the
// state. A server that takes writes withholds it: reading it by name fails with WithheldSecret, and
// lists and watches leave it out, until it is written again with all its values. Views of the past,
// and a recording, show it with its mark.
#pragma once

#include <string>
#include <string_view>

#include "store/base/status.h"
#include "store/state/object.h"

namespace muster {

// Its value is "true".
inline constexpr std::string_view kRedactedAnnotation = "muster/redacted";

// Returns the encoded Secret marked, with its keys but not their values, and without annotations
// that hold a copy of its manifest.
std::string RedactSecret(std::string_view secret);

// False for any other kind.
bool IsRedactedSecret(const Object& object);

absl::Status WithheldSecret(std::string_view name);

}  // namespace muster
