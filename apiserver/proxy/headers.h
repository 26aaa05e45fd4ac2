// Which headers cross from one connection to the other.
#pragma once

#include <string>

#include "apiserver/proxy/destination.h"

namespace muster {

// The whole request in HTTP/1.1. Only `about_caller` says who the caller is.
std::string OnwardRequest(const HttpRequest& http, const Destination& destination,
                          const Headers& about_caller);
std::string OnwardRequest(const PassageCall& call, const Destination& destination);

// These make the headers of the destination's response fit to be sent to the caller.
void AdaptHeaders(HttpResponse& response);
void AdaptHeaders(const PassageTarget& target, HttpResponse& response);

}  // namespace muster
