#pragma once

#include <functional>
#include <map>
#include <string>

#include "apiserver/net/http.h"
#include "apiserver/rest/url.h"
#include "store/value/json.h"

namespace muster {

// Answers a request under /muster/v1. It runs on a worker thread, so it may take its time.
using Extension = std::function<absl::StatusOr<Json>(const HttpRequest&, const Url&)>;

// By method and the segment after /muster/v1, as in "GET status".
using Extensions = std::map<std::string, Extension>;

}  // namespace muster
