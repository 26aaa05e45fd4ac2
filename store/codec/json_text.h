// JSON text to and from the generic tree.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/base/appender.h"
#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

absl::StatusOr<Json> ParseJson(std::string_view text);

// Reads documents that follow one another, with or without white space between them.
absl::StatusOr<std::vector<Json>> ParseJsonStream(std::string_view text);

std::string ToText(const Json& json);
void AddJson(Appender& out, const Json& json);

// Adds a quoted string, escaped as Kubernetes does it. Bytes that are not UTF-8 pass through.
void AddJsonString(Appender& out, std::string_view text);

// Returns compact JSON `text` with a line for each member and item.
std::string Indented(std::string_view text, int spaces);

bool IsUtf8(std::string_view text);

// Returns `text` with a question mark for each byte beyond ASCII, unless it is valid UTF-8.
std::string ValidUtf8(std::string_view text);

}  // namespace muster
