// Event lines for people. Whatever comes from a cluster is made printable here.
#pragma once

#include <string>
#include <string_view>

#include "store/value/json.h"

namespace muster {

// "pod default/web".
std::string ObjectLabel(const Json& object);

// The line's actor, marked if that is only inferred.
std::string ActorLabel(const Json& line);

// `text` in the colour of the line's type, if standard output is a terminal that wants colours.
std::string InColourOf(const Json& line, std::string_view text);

// The heading of the columns that PrintEventRow fills.
void PrintEventHeading(bool with_object);
void PrintEventRow(const Json& line, bool with_object);

// The lines below a row: why it happened, and each field that changed.
void PrintExplanation(const Json& line);

// Whether the line is a change to heartbeats and the like, and to nothing else.
bool IsNoise(const Json& line);

}  // namespace muster
