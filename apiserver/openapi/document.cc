#include "apiserver/openapi/document.h"

#include "store/base/text.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster::openapi {
namespace {

constexpr char kJson[] = "application/json";

// What the operations on one path take and give.
struct Payload {
  TypeMeta meta;
  Json schema;
};

class Builder {
 public:
  explicit Builder(Dialect dialect) : dialect_(dialect), definitions_(dialect) {}

  void Add(const Resource& resource) {
    const Payload object{resource.type_meta(), definitions_.AddObject(resource)};
    const std::string root = RootOf(resource);
    const std::string collection =
        Concat(root, resource.is_namespaced ? "/namespaces/{namespace}/" : "/", resource.plural);
    Path(collection).Slot("post") = Write("post", object);
    if (resource.traits().is_unstored) return;

    const Json list = List({object.meta, definitions_.AddList(resource)});
    Path(collection).Slot("get") = list;
    if (!resource.traits().has_no_collection_delete)
      Path(collection).Slot("delete") = Delete("deletecollection", object.meta);
    if (resource.is_namespaced) Path(Concat(root, "/", resource.plural)).Slot("get") = list;

    const std::string item = collection + "/{name}";
    AddReadAndUpdate(item, resource, object);
    Path(item).Slot("delete") = Delete("delete", object.meta);
    for (const Subresource& subresource : resource.subresources)
      AddSubresource(Concat(item, "/", subresource.name), resource, subresource, object);
  }

  Json Finish() && {
    Json document = Json::Object({
        {"info", Json::Object({{"title", "Muster"}, {"version", "unversioned"}})},
        {"paths", std::move(paths_)},
    });
    if (dialect_ == Dialect::kV2) {
      document.Slot("swagger") = "2.0";
      document.Slot("definitions") = std::move(definitions_).Take();
    } else {
      document.Slot("openapi") = "3.0.0";
      document.Slot("components").Slot("schemas") = std::move(definitions_).Take();
    }
    return document;
  }

 private:
  void AddSubresource(std::string_view path, const Resource& resource,
                      const Subresource& subresource, Payload payload) {
    if (subresource.type != nullptr) {
      payload.meta = {
          subresource.api_version.empty() ? resource.api_version : subresource.api_version,
          subresource.type->name};
      payload.schema = definitions_.AddKind(*subresource.type, payload.meta);
    }
    if (subresource.is_action()) {
      Path(path).Slot("post") = Write("post", payload);
    } else if (subresource.is_update_only) {
      Path(path).Slot("put") = Write("put", payload);
    } else {
      AddReadAndUpdate(path, resource, payload);
    }
  }

  void AddReadAndUpdate(std::string_view path, const Resource& resource, const Payload& payload) {
    Json& operations = Path(path);
    operations.Slot("get") = Operation("get", payload);
    operations.Slot("put") = Write("put", payload);
    operations.Slot("patch") = Patch(resource, payload);
  }

  Json& Path(std::string_view path) {
    Json& operations = paths_.Slot(path);
    if (!operations.is_null()) return operations;
    for (const char* name : {"namespace", "name"}) {
      if (!Has(path, Concat("{", name, "}"))) continue;
      Json parameter = Parameter(name, "path", "string");
      parameter.Slot("required") = true;
      operations.Slot("parameters").mutable_items().push_back(std::move(parameter));
    }
    return operations;
  }

  Json Parameter(std::string_view name, std::string_view place, std::string_view type) const {
    Json parameter = Json::Object({{"name", name}, {"in", place}});
    (dialect_ == Dialect::kV2 ? parameter : parameter.Slot("schema")).Slot("type") = type;
    return parameter;
  }

  void AddQuery(Json& operation, std::string_view type,
                std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names)
      operation.Slot("parameters").mutable_items().push_back(Parameter(name, "query", type));
  }

  void AddBody(Json& operation, const std::vector<std::string_view>& media_types,
               const Json& schema) const {
    if (dialect_ == Dialect::kV2) {
      operation.Slot("consumes") = Json::List(media_types);
      operation.Slot("parameters")
          .mutable_items()
          .push_back(Json::Object({{"name", "body"}, {"in", "body"}, {"schema", schema}}));
      return;
    }
    for (const std::string_view media_type : media_types)
      operation.Slot("requestBody").Slot("content").Slot(media_type).Slot("schema") = schema;
  }

  Json Operation(std::string_view action, const Payload& reply) const {
    Json operation = Json::Object(
        {{"x-kubernetes-action", action}, {kKindExtension, GroupVersionKind(reply.meta)}});
    Json& response = operation.Slot("responses").Slot("default");
    response.Slot("description") = "The result";
    (dialect_ == Dialect::kV2 ? response : response.Slot("content").Slot(kJson)).Slot("schema") =
        reply.schema;
    return operation;
  }

  Json List(const Payload& list) const {
    Json operation = Operation("list", list);
    AddQuery(
        operation, "string",
        {"continue", "fieldSelector", "labelSelector", "resourceVersion", "resourceVersionMatch"});
    AddQuery(operation, "integer", {"limit", "timeoutSeconds"});
    AddQuery(operation, "boolean", {"allowWatchBookmarks", "sendInitialEvents", "watch"});
    return operation;
  }

  // On seeing `fieldValidation`, kubectl leaves the checking of fields to the server.
  Json Change(std::string_view action, const Payload& payload) const {
    Json operation = Operation(action, payload);
    AddQuery(operation, "string", {"dryRun", "fieldManager", "fieldValidation"});
    return operation;
  }

  Json Write(std::string_view action, const Payload& payload) const {
    Json operation = Change(action, payload);
    AddBody(operation, {kJson, "application/yaml"}, payload.schema);
    return operation;
  }

  Json Patch(const Resource& resource, const Payload& payload) const {
    Json operation = Change("patch", payload);
    AddQuery(operation, "boolean", {"force"});
    std::vector<std::string_view> media_types = {"application/apply-patch+yaml",
                                                 "application/json-patch+json",
                                                 "application/merge-patch+json"};
    if (resource.custom == nullptr)
      media_types.emplace_back("application/strategic-merge-patch+json");
    AddBody(operation, media_types, Json::Object());
    return operation;
  }

  Json Delete(std::string_view action, TypeMeta meta) {
    // The reply is the object or a Status.
    Json operation = Operation(action, {meta, OfType("object")});
    AddQuery(operation, "string", {"dryRun", "propagationPolicy"});
    AddQuery(operation, "integer", {"gracePeriodSeconds"});
    if (action != "delete") AddQuery(operation, "string", {"fieldSelector", "labelSelector"});
    AddBody(operation, {kJson}, definitions_.Add(TypeOf<metav1::DeleteOptions>()));
    return operation;
  }

  Dialect dialect_;
  Definitions definitions_;
  Json paths_ = Json::Object();
};

}  // namespace

std::string RootOf(const Resource& resource) {
  return Concat(resource.group.empty() ? "/api/" : "/apis/", resource.api_version);
}

Json Document(Dialect dialect, std::span<const ResourcePtr> resources) {
  Builder builder(dialect);
  for (const ResourcePtr& resource : resources) builder.Add(*resource);
  return std::move(builder).Finish();
}

}  // namespace muster::openapi
