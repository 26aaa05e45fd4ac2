#pragma once

#include <string>

#include "apiserver/net/http.h"
#include "apiserver/rest/format.h"
#include "apiserver/rest/url.h"

namespace muster {

// What a path under /api or /apis names.
struct Target {
  // Returns nothing if the path names no resource that is served.
  static std::optional<Target> Parse(const Url& url, const State& state);

  ResourcePtr resource;
  const Subresource* subresource = nullptr;
  std::string namespace_name;
  std::string name;
  bool is_watch_path = false;  // The old spelling, with /watch/ after the version.
};

// One request to a resource.
struct Call {
  HttpRequest http;
  Url url;
  Target target;
  Format format;
  bool withholds_redacted = false;  // It would take a Secret without values for a live one.
};

absl::Status MethodNotAllowed();
absl::Status PathNotFound();

}  // namespace muster
