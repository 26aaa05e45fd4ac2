// Which headers cross from one connection to the other.
#pragma once

#include <string>

#include "apiserver/proxy/destination.h"

namespace muster {

// The whole request in HTTP/1.1, without anything that says who the caller is.
std::string OnwardRequest(const PassageCall& call, const Destination& destination);

// Makes the headers of the destination's response fit to be sent to the caller.
void AdaptHeaders(const PassageTarget& target, HttpResponse& response);

}  // namespace muster
