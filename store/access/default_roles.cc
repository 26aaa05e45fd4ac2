#include "store/access/default_roles.h"

#include "store/codec/from_json.h"
#include "store/codec/yaml.h"

namespace muster {
namespace {

constexpr std::string_view kYaml =
#include "default_roles.yaml.inc"
    ;

Request Creation(std::string_view kind, const Json& name, const Json& namespace_name, Json object) {
  const Resource& resource = *FindKind("rbac.authorization.k8s.io/v1",
                                       Concat(namespace_name.is_null() ? "Cluster" : "", kind));
  Json& metadata = object.Slot("metadata");
  metadata.Slot("name") = name;
  metadata.Slot("labels").Slot("kubernetes.io/bootstrapping") = "rbac-defaults";
  return {.resource = resource.Share(),
          .namespace_name = namespace_name.text(),
          .body = FromTree(*resource.type, object).value().bytes};
}

Json AggregationLabel(const Json& role) {
  return Json::Object({{"rbac.authorization.k8s.io/aggregate-to-" + role.text(), "true"}});
}

}  // namespace

std::vector<Request> DefaultRoles() {
  std::vector<Request> requests;
  Documents entries = ParseDocuments(kYaml).value();
  for (Json& entry : entries.documents) {
    Json role = Json::Object({{"rules", entry.Take("rules")}});
    const Json& name = entry["name"];
    if (!entry["joins"].is_null())
      role.Slot("metadata").Slot("labels") = AggregationLabel(entry["joins"]);
    if (entry["aggregates"].boolean()) {
      role.Slot("aggregationRule").Slot("clusterRoleSelectors") =
          Json::Array(1, Json::Object({{"matchLabels", AggregationLabel(name)}}));
    }
    requests.push_back(Creation("Role", name, entry["namespace"], std::move(role)));
    if (entry["bound"].is_null()) continue;
    const Json reference =
        Json::Object({{"kind", requests.back().resource->type->name}, {"name", name}});
    requests.push_back(Creation(
        "RoleBinding", entry["binding"].is_null() ? name : entry["binding"], entry["namespace"],
        Json::Object({{"roleRef", reference}, {"subjects", entry["bound"]}})));
  }
  return requests;
}

}  // namespace muster
