#pragma once

#include <string>

#include "apiserver/rest/url.h"
#include "store/access/user.h"
#include "store/engine/store.h"
#include "store/value/selector.h"

namespace muster {

// The objects whose history a request is about. An empty member stands for any.
struct ObjectFilter {
  // Reads the parameters `kind`, `namespace`, `name` and `labelSelector`. The kind is a word that
  // people type, and its definition may be gone. This reads the disk.
  static absl::StatusOr<ObjectFilter> Of(const Url& url, const Log& log, const State& present);

  // Fails with the API's 403 unless `user` may today do `verb` to all such objects.
  absl::Status Authorize(const State& present, const User& user, std::string_view verb) const;

  bool AcceptsKind(std::string_view kind) const {
    return resource == nullptr || kind == resource->storage_name;
  }
  bool Accepts(const Object& object) const;

  ResourcePtr resource;
  std::string namespace_name;
  std::string name;
  Selector labels;
};

}  // namespace muster
