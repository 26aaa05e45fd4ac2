#include "apiserver/rest/format.h"

#include <google/protobuf/io/coded_stream.h>

#include "apiserver/net/piecewise_stream.h"
#include "apiserver/table/table.h"
#include "store/base/prefetch.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/codec/yaml.h"
#include "store/custom/custom_resource.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {
namespace {

using Encoding = Format::Encoding;
using Shape = Format::Shape;

constexpr std::string_view kMetaVersion = "meta.k8s.io/v1";
constexpr TypeMeta kPartialMeta = {kMetaVersion, "PartialObjectMetadata"};

struct Wish {
  Format format;
  double quality = 1;
};

std::optional<Wish> ParseWish(std::string_view text) {
  const auto [media_type, parameters] = Cut(text, ';');
  Wish wish;
  const std::string type = Lower(Trim(media_type));
  if (type == kYamlType) {
    wish.format.encoding = Encoding::kYaml;
  } else if (type == kProtobufType) {
    wish.format.encoding = Encoding::kProtobuf;
  } else if (!IsOneOf(type, {kJsonType, "application/*", "*/*"})) {
    return std::nullopt;
  }
  for (const std::string_view parameter : Split(parameters, ';')) {
    const auto [name, value] = Cut(Trim(parameter), '=');
    if (name == "q") std::from_chars(value.begin(), value.end(), wish.quality);
    if ((name == "g" && value != "meta.k8s.io") || (name == "v" && value != "v1"))
      return std::nullopt;
    if (name != "as") continue;
    if (value == "Table" && wish.format.encoding != Encoding::kProtobuf) {
      wish.format.shape = Shape::kTable;
    } else if (IsOneOf(value, {"PartialObjectMetadata", "PartialObjectMetadataList"})) {
      wish.format.shape = Shape::kMetadata;
    } else {
      return std::nullopt;
    }
  }
  return wish;
}

void AddMessage(Appender& out, Encoding encoding, const Type& type, TypeMeta meta,
                std::string_view bytes) {
  encoding == Encoding::kProtobuf ? AddProtobuf(out, meta, bytes) : AddJson(out, type, bytes, meta);
}

std::string_view MetadataOnly(std::string_view object) {
  return FindField(object, MetadataView::kField).whole;
}

void AddRow(Appender& out, Format format, const Resource& resource, std::string_view versioned) {
  out.Add(R"({"cells":)");
  AddJson(out, TableCells(resource, versioned, format.as_of ? *format.as_of : WallNow()));
  out.Add(R"(,"object":)");
  if (format.row_object == Format::RowObject::kNone) {
    out.Add("null");
  } else {
    AddObject(out,
              {.shape = format.row_object == Format::RowObject::kWhole ? Shape::kObject
                                                                       : Shape::kMetadata},
              resource, versioned);
  }
  out.Add('}');
}

// A JSON list or table up to its first item. "]}" ends it.
void AddListStart(Appender& out, Format format, const Resource& resource,
                  const metav1::ListMeta& metadata) {
  const bool is_table = format.shape == Shape::kTable;
  const TypeMeta item = format.shape == Shape::kObject ? resource.type_meta() : kPartialMeta;
  const bool is_custom = resource.custom != nullptr && format.shape == Shape::kObject;
  out.Add(fmt::format(R"({{"kind":"{}","apiVersion":"{}","metadata":)",
                      is_table    ? "Table"
                      : is_custom ? resource.custom->list_kind
                                  : Concat(item.kind, "List"),
                      item.api_version));
  Json tree = ToTree(TypeOf<metav1::ListMeta>(), metadata.SerializeAsString());
  if (is_custom) tree.Slot("continue") = metadata.continue_();  // Even if empty, as in Kubernetes.
  AddJson(out, tree);
  if (!is_table) return out.Add(R"(,"items":[)");
  out.Add(R"(,"columnDefinitions":)");
  AddJson(out, format.has_columns ? TableColumns(resource) : Json());
  out.Add(R"(,"rows":[)");
}

// `body` is JSON or protobuf.
HttpResponse Finish(int status, Encoding encoding, std::string body) {
  if (encoding == Encoding::kProtobuf) return {status, kProtobufType, std::move(body)};
  if (encoding == Encoding::kYaml) {
    // A list nests its items a little deeper than an object may be.
    const absl::StatusOr<Json> tree = ParseJson(body);
    return tree.ok() ? HttpResponse{status, kYamlType, ToYaml(*tree)}
                     : ErrorResponse(tree.status());
  }
  if (encoding == Encoding::kIndentedJson) body = Indented(body, 2);
  body += '\n';
  return {status, kJsonType, std::move(body)};
}

// Encodes the parts of a list. Thread-safe.
class ListEncoder {
 public:
  using Items = std::span<const ObjectPtr>;

  ListEncoder(Format format, const Resource& resource)
      : format_(format), resource_(resource.Share()) {}

  void AddStart(Appender& out, const metav1::ListMeta& metadata, Items all) const {
    if (is_json()) return AddListStart(out, format_, *resource_, metadata);
    const std::string head = WithField("", MetadataView::kField, metadata.SerializeAsString());
    size_t size = head.size();
    for (const ObjectPtr& item : all) {
      const size_t length = ProtobufOf(*item).size();
      size += 1 + google::protobuf::io::CodedOutputStream::VarintSize64(length) + length;
    }
    const TypeMeta item = format_.shape == Shape::kObject ? resource_->type_meta() : kPartialMeta;
    AddProtobufStart(out, {item.api_version, Concat(item.kind, "List")}, size);
    out.Add(head);
  }

  // Adds some neighbouring items, with what separates them from the next or ends the list.
  void AddItems(Appender& out, Items items, bool are_last) const {
    for (size_t i = 0; i < items.size(); ++i) {
      if (i + 4 < items.size()) __builtin_prefetch(items[i + 4].get());
      if (i + 1 < items.size()) Prefetch(items[i + 1]->bytes);
      if (is_json() && i > 0) out.Add(',');
      is_json() ? AddJsonItem(out, *items[i]) : AddProtobufItem(out, *items[i]);
    }
    if (is_json()) out.Add(are_last ? "]}" : ",");
  }

 private:
  bool is_json() const { return format_.encoding != Encoding::kProtobuf; }

  // In two pieces, so that mostly only the metadata is copied.
  struct Protobuf {
    size_t size() const { return start.size() + rest.size(); }

    std::string start;
    std::string_view rest;
  };

  Protobuf ProtobufOf(const Object& item) const {
    const bool is_whole = format_.shape == Shape::kObject;
    if (resource_->traits().from_stored) {
      const std::string shown = resource_->Show(item);
      return {is_whole ? shown : std::string(MetadataOnly(shown))};
    }
    const std::string_view metadata = MetadataOnly(item.bytes);
    return {WithVersion(metadata, item.revision),
            is_whole ? std::string_view(item.bytes).substr(metadata.size()) : ""};
  }

  void AddProtobufItem(Appender& out, const Object& item) const {
    constexpr uint32_t kItemsField = 2;
    const Protobuf bytes = ProtobufOf(item);
    AddTag(out, kItemsField, WireType::kBytes);
    AddVarint(out, bytes.size());
    out.Add(bytes.start);
    out.Add(bytes.rest);
  }

  void AddJsonItem(Appender& out, const Object& item) const {
    const std::string versioned = resource_->Show(item);
    if (format_.shape == Shape::kObject && resource_->custom == nullptr) {
      AddJson(out, *resource_->type, versioned);
    } else {
      format_.shape == Shape::kTable ? AddRow(out, format_, *resource_, versioned)
                                     : AddObject(out, format_, *resource_, versioned);
    }
  }

  Format format_;
  ResourcePtr resource_;
};

// Each piece holds its own items, so that they are let go as the list is sent.
std::vector<PiecewiseStream::Make> Pieces(const ListEncoder& encoder,
                                          std::vector<ObjectPtr> items) {
  constexpr size_t kStoredBytes = BodyStream::kSliceBytes / 3;  // JSON takes twice as many or more.
  std::vector<PiecewiseStream::Make> pieces;
  for (auto next = items.begin(); next != items.end() || pieces.empty();) {
    std::vector<ObjectPtr> own;
    size_t bytes = 0;
    for (; next != items.end() && bytes < kStoredBytes; ++next)
      bytes += own.emplace_back(std::move(*next))->bytes.size();
    pieces.emplace_back(
        [encoder, bytes, own = std::move(own), are_last = next == items.end()](std::string& text) {
          if (text.empty()) text.reserve(bytes * 5 / 2);
          Appender out(text);
          encoder.AddItems(out, own, are_last);
        });
  }
  return pieces;
}

}  // namespace

absl::StatusOr<Format> Format::Negotiate(std::string_view accept, const Url& url,
                                         const Resource& resource) {
  std::optional<Wish> best =
      Trim(accept).empty() || accept == kJsonType ? std::optional(Wish()) : std::nullopt;
  for (const std::string_view text : Split(best ? "" : accept, ',')) {
    const std::optional<Wish> wish = ParseWish(text);
    // Of a custom resource, only the metadata has a protobuf form that clients know.
    if (wish && resource.custom != nullptr && wish->format == Format{Encoding::kProtobuf}) continue;
    if (wish && (!best || wish->quality > best->quality)) best = wish;
  }
  if (!best)
    return ApiError(406, "NotAcceptable",
                    Concat("only the following media types are accepted: ", kJsonType, ", ",
                           kYamlType, ", ", kProtobufType));
  Format& format = best->format;
  if (format.encoding == Encoding::kJson && url.Flag("pretty"))
    format.encoding = Encoding::kIndentedJson;
  if (format.shape == Shape::kTable) {
    const std::string_view include = url.Get("includeObject");
    if (!IsOneOf(include, {"", "Metadata", "Object", "None"}))
      return BadInput("includeObject must be Metadata, Object or None");
    format.row_object = include == "Object" ? RowObject::kWhole
                        : include == "None" ? RowObject::kNone
                                            : RowObject::kMetadata;
  }
  return format;
}

void AddObject(Appender& out, Format format, const Resource& resource, std::string_view versioned) {
  if (format.shape == Shape::kObject)
    return AddMessage(out, format.encoding, *resource.type, resource.type_meta(), versioned);
  if (format.shape == Shape::kMetadata)
    return AddMessage(out, format.encoding, TypeOf<metav1::PartialObjectMetadata>(), kPartialMeta,
                      MetadataOnly(versioned));
  metav1::ListMeta metadata;
  metadata.set_resource_version(std::string(MetadataView(versioned).resource_version()));
  AddListStart(out, format, resource, metadata);
  // A bookmark is an object without a name, and has no row.
  if (!MetadataView(versioned).name().empty()) AddRow(out, format, resource, versioned);
  out.Add("]}");
}

HttpResponse ObjectResponse(int status, Format format, const Resource& resource,
                            const Object& object) {
  return Finish(status, format.encoding, Encoded([&](Appender& out) {
                  AddObject(out, format, resource, resource.Show(object));
                }));
}

HttpResponse MessageResponse(int status, Format format, const Type& type, TypeMeta meta,
                             std::string_view bytes) {
  return Finish(status, format.encoding, Encoded([&](Appender& out) {
                  AddMessage(out, format.encoding, type, meta, bytes);
                }));
}

HttpResponse StatusResponse(int status, Format format, const metav1::Status& body) {
  return MessageResponse(status, format, TypeOf<metav1::Status>(), {"v1", "Status"},
                         body.SerializeAsString());
}

HttpResponse ErrorResponse(const absl::Status& error, Format format) {
  const metav1::Status body = ToApiStatus(error);
  HttpResponse response = StatusResponse(body.code(), format, body);
  if (body.reason() == "ServerTimeout") response.headers.emplace_back("retry-after", "1");
  return response;
}

HttpResponse JsonResponse(const Json& body) { return Finish(200, Encoding::kJson, ToText(body)); }

std::pair<std::string, std::string> WarningHeader(std::string_view warning) {
  std::string value = "299 - \"";
  for (const char c : Printable(warning))
    value.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return {"warning", value + '"'};
}

HttpResponse ListResponse(Format format, const Resource& resource, const metav1::ListMeta& metadata,
                          std::vector<ObjectPtr> items) {
  const ListEncoder encoder(format, resource);
  std::string body = Encoded([&](Appender& out) { encoder.AddStart(out, metadata, items); });
  std::vector<PiecewiseStream::Make> pieces = Pieces(encoder, std::move(items));
  if (pieces.size() > 1 &&
      (format.encoding == Encoding::kJson || format.encoding == Encoding::kProtobuf)) {
    return {.content_type = format.encoding == Encoding::kJson ? kJsonType : kProtobufType,
            .body = std::move(body),
            .rest = std::make_unique<PiecewiseStream>(std::move(pieces))};
  }
  for (const PiecewiseStream::Make& add : pieces) add(body);
  return Finish(200, format.encoding, std::move(body));
}

}  // namespace muster
