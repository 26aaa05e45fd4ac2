// The shapes and encodings in which objects are sent.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apiserver/net/http.h"
#include "apiserver/rest/url.h"
#include "store/rules/catalog.h"

namespace muster {

namespace metav1 {
class ListMeta;
class Status;
}  // namespace metav1

inline constexpr std::string_view kJsonType = "application/json";
inline constexpr std::string_view kYamlType = "application/yaml";
inline constexpr std::string_view kProtobufType = "application/vnd.kubernetes.protobuf";

struct Format {
  enum class Encoding : uint8_t { kJson, kIndentedJson, kYaml, kProtobuf };
  enum class Shape : uint8_t { kObject, kMetadata, kTable };
  enum class RowObject : uint8_t { kMetadata, kWhole, kNone };

  // Takes the first of the client's wishes that can be met; fails with 406 if there is none.
  static absl::StatusOr<Format> Negotiate(std::string_view accept, const Url& url,
                                          const Resource& resource);

  bool operator==(const Format&) const = default;

  Encoding encoding = Encoding::kJson;
  Shape shape = Shape::kObject;
  RowObject row_object = RowObject::kMetadata;
  bool has_columns = true;        // A watch sends a table's columns only once.
  std::optional<WallTime> as_of;  // From when a table counts ages, if not from now.
};

// Adds one object, which carries its `resourceVersion`, as JSON or protobuf.
void AddObject(Appender& out, Format format, const Resource& resource, std::string_view versioned);

HttpResponse ObjectResponse(int status, Format format, const Resource& resource,
                            const Object& object);

// For what is no object of a resource, and so has no other shapes.
HttpResponse MessageResponse(int status, Format format, const Type& type, TypeMeta meta,
                             std::string_view bytes);
HttpResponse StatusResponse(int status, Format format, const metav1::Status& body);
HttpResponse ErrorResponse(const absl::Status& error, Format format = {});
HttpResponse JsonResponse(const Json& body);

std::pair<std::string, std::string> WarningHeader(std::string_view warning);

// A long list is encoded as it is sent.
HttpResponse ListResponse(Format format, const Resource& resource, const metav1::ListMeta& metadata,
                          std::vector<ObjectPtr> items);

}  // namespace muster
