#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "store/codec/wire.h"

namespace muster {

// The position of a change in the log, from 1. The API calls it `resourceVersion`.
using Revision = int64_t;

// "pods/default/web". The middle part is empty for a kind without namespaces.
struct Key {
  static Key Parse(std::string_view text);
  std::string ToString() const;

  std::string_view resource;  // The plural, with the group after a dot.
  std::string_view namespace_name;
  std::string_view name;
};

// Reads an encoded object's metadata in place.
class MetadataView {
 public:
  static constexpr uint32_t kField = 1;  // In every kind.

  explicit MetadataView(std::string_view object) : bytes_(BytesAt(object, {kField})) {}

  std::string_view bytes() const { return bytes_; }
  std::string_view name() const;
  std::string_view namespace_name() const;
  std::string_view uid() const;
  std::string_view resource_version() const;
  bool is_terminating() const;
  std::optional<std::string_view> Label(std::string_view key) const;

 private:
  std::string_view bytes_;
};

// One version of one object. It is immutable once committed, and shared freely between threads.
struct Object {
  bool Is(std::string_view resource) const {
    return key.size() > resource.size() && key[resource.size()] == '/' && key.starts_with(resource);
  }
  std::string_view name() const { return std::string_view(key).substr(key.rfind('/') + 1); }
  MetadataView metadata() const { return MetadataView(bytes); }

  // The object as clients see it: with its revision as `resourceVersion`.
  std::string Versioned() const;

  std::string key;
  // Protobuf without `resourceVersion`, so that a commit need not encode anything again.
  std::string bytes;
  Revision revision = 0;
};

using ObjectPtr = std::shared_ptr<const Object>;

// Returns `object` with `resourceVersion` set, or removed if `revision` is 0.
std::string WithVersion(std::string_view object, Revision revision);

}  // namespace muster
