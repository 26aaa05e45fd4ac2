#include "store/codec/protobuf.h"
#include "store/custom/custom_resource.h"
#include "store/custom/structure.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/webhook_client.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using apiextensionsv1::CustomResourceDefinition;
using Spec = apiextensionsv1::CustomResourceDefinitionSpec;
using Version = apiextensionsv1::CustomResourceDefinitionVersion;

void ValidateNames(const apiextensionsv1::CustomResourceDefinitionNames& names, const Path& at) {
  const auto check = [](const std::string& name, const Path& here) {
    here.PresentAndMatches(CheckServiceName, name);
  };
  check(names.plural(), at["plural"]);
  check(names.singular(), at["singular"]);
  check(Lower(names.kind()), at["kind"]);
  check(Lower(names.list_kind()), at["listKind"]);
  at["shortNames"].Each(names.short_names(), check);
  at["categories"].Each(names.categories(), check);
  if (!names.kind().empty() && names.kind() == names.list_kind())
    at["listKind"].Invalid(names.list_kind(), "kind and listKind may not be the same");
}

void ValidateIdentity(const CustomResourceDefinition& definition, const Path& at) {
  const Spec& spec = definition.spec();
  const std::string& name = definition.metadata().name();
  if (name != Concat(spec.names().plural(), ".", spec.group()))
    at["metadata.name"].Invalid(name, R"(must be spec.names.plural+"."+spec.group)");
  // Its objects would share their keys with the built-in ones.
  if (std::ranges::any_of(Catalog(), [&](const Resource& each) {
        return name == Concat(each.plural, ".", each.group);
      }))
    at["metadata.name"].Invalid(name, "is a built-in resource");
  if (at["spec.group"].PresentAndMatches(CheckDnsSubdomain, spec.group()) &&
      !Has(spec.group(), "."))
    at["spec.group"].Invalid(spec.group(), "should be a domain with at least one dot");
  const std::string domain = "." + spec.group();
  constexpr std::string_view kApproval = "api-approved.kubernetes.io";
  if ((domain.ends_with(".k8s.io") || domain.ends_with(".kubernetes.io")) &&
      LabelOf(definition.metadata().annotations(), kApproval).empty()) {
    at["metadata.annotations"].Key(kApproval).Required(
        "protected groups must have an approval annotation");
  }
  at["spec.scope"].PresentAndOneOf(spec.scope(), {"Cluster", "Namespaced"});
  ValidateNames(spec.names(), at["spec.names"]);
}

// `roots` are the members of an object below which the path may lie.
void ValidateFieldPath(const std::string& text, Path::Choices roots, const Path& at) {
  if (!at.Present(text)) return;
  const std::vector<std::string> keys = JsonPath::Parse(text).value_or(JsonPath()).Keys();
  if (keys.size() < 2 || !text.starts_with('.') || !IsOneOf(keys[0], roots))
    at.Invalid(text, "should be a simple path under ." + Join(roots, " or ."));
}

void ValidateSubresources(const Version& version, const Path& at) {
  if (!version.subresources().has_scale()) return;
  const auto& scale = version.subresources().scale();
  ValidateFieldPath(scale.spec_replicas_path(), {"spec"}, at["scale.specReplicasPath"]);
  ValidateFieldPath(scale.status_replicas_path(), {"status"}, at["scale.statusReplicasPath"]);
  if (!scale.label_selector_path().empty())
    ValidateFieldPath(scale.label_selector_path(), {"spec", "status"},
                      at["scale.labelSelectorPath"]);
}

void ValidateColumns(const Version& version, const Path& at) {
  at.Each(version.additional_printer_columns(), [](const auto& column, const Path& here) {
    here["name"].Present(column.name());
    if (here["type"].Present(column.type()) &&
        !IsOneOf(column.type(), {"boolean", "date", "integer", "number", "string"})) {
      here["type"].Invalid(column.type(), "must be one of boolean,date,integer,number,string");
    }
    if (here["JSONPath"].Present(column.json_path()) && !column.json_path().starts_with('.'))
      here["JSONPath"].Invalid(column.json_path(), "must be a simple json path starting with .");
  });
}

void ValidateSelectable(const Version& version, const Path& at) {
  at.Each(version.selectable_fields(), [&](const auto& field, const Path& here) {
    const SchemaProps* schema = &version.schema().open_api_v3_schema();
    for (const std::string& key : JsonPath::Parse(field.json_path()).value_or(JsonPath()).Keys())
      schema = schema != nullptr ? SchemaOfMember(*schema, key) : nullptr;
    if (schema == nullptr || !field.json_path().starts_with('.') ||
        !IsOneOf(schema->type(), {"string", "boolean", "integer"})) {
      here["jsonPath"].Invalid(field.json_path(),
                               "must point to a field of type string, boolean or integer");
    }
  });
}

// Kubernetes reports on a part that all versions have alike once, at the top of the spec.
template <typename Part, typename Check>
void ValidateEachVersion(const Spec& spec, Part part, std::string_view shared_name,
                         std::string_view own_name, const Path& at, Check check) {
  const auto is_alike = [&](const Version& version) {
    return part(version) == part(spec.versions(0));
  };
  if (!spec.versions().empty() && std::ranges::all_of(spec.versions(), is_alike))
    return check(spec.versions(0), at[shared_name]);
  at["versions"].Each(spec.versions(), [&](const Version& version, const Path& here) {
    check(version, here[own_name]);
  });
}

void ValidateVersions(const Spec& spec, const Path& at) {
  ViewSet names;
  at["versions"].Each(spec.versions(), [&](const Version& version, const Path& here) {
    here["name"].Matches(CheckServiceName, version.name());
    if (!names.insert(version.name()).second)
      at["versions"].Invalid("must contain unique version names");
    if (!version.schema().has_open_api_v3_schema())
      here["schema.openAPIV3Schema"].Required("schemas are required");
    ValidateSelectable(version, here["selectableFields"]);
  });
  if (std::ranges::count_if(spec.versions(), &Version::storage) != 1)
    at["versions"].Invalid("must have exactly one version marked as storage version");
  ValidateEachVersion(
      spec, [](const Version& each) { return each.schema().SerializeAsString(); }, "validation",
      "schema", at,
      [](const Version& version, const Path& here) {
        if (version.schema().has_open_api_v3_schema())
          ValidateSchema(version.schema().open_api_v3_schema(), here["openAPIV3Schema"]);
      });
  ValidateEachVersion(
      spec, [](const Version& each) { return each.subresources().SerializeAsString(); },
      "subresources", "subresources", at, ValidateSubresources);
  const auto columns = [](const Version& each) {
    std::string all;
    for (const auto& column : each.additional_printer_columns()) column.AppendToString(&all);
    return all;
  };
  ValidateEachVersion(spec, columns, "additionalPrinterColumns", "additionalPrinterColumns", at,
                      ValidateColumns);
}

void ValidateStoredVersions(const Spec& spec, const Repeated<std::string>& stored, const Path& at) {
  if (stored.empty()) at.Invalid("must have at least one stored version");
  const ViewSet stored_names(stored.begin(), stored.end());
  ViewSet names;
  for (const Version& version : spec.versions()) {
    names.insert(version.name());
    if (version.storage() && !stored_names.contains(version.name()))
      at.Invalid("must have the storage version " + version.name());
  }
  at.Each(stored, [&](const std::string& name, const Path& here) {
    if (!names.contains(name)) here.Invalid(name, "missing from spec.versions");
  });
}

void ValidateConversion(const apiextensionsv1::CustomResourceConversion& conversion,
                        const Path& at) {
  if (!at["strategy"].OneOf(conversion.strategy(), {"None", "Webhook"})) return;
  const auto& webhook = conversion.webhook();
  if (conversion.strategy() == "None") {
    constexpr std::string_view kWhy = "should not be set when strategy is not set to Webhook";
    if (webhook.has_client_config()) at["webhookClientConfig"].Forbidden(kWhy);
    if (!webhook.conversion_review_versions().empty())
      at["conversionReviewVersions"].Forbidden(kWhy);
    return;
  }
  webhook.has_client_config()
      ? ValidateWebhookClient(webhook.client_config(), at["webhookClientConfig"])
      : at["webhookClientConfig"].Required("required when strategy is set to Webhook");
  ValidateReviewVersions(webhook.conversion_review_versions(), at["conversionReviewVersions"]);
}

class ForDefinitions final : public KindRules<CustomResourceDefinition> {
 public:
  ForDefinitions() : KindRules({.has_generation = true, .needs_version_to_update = true}) {}

 private:
  void Default(CustomResourceDefinition& definition) const override {
    auto& names = *definition.mutable_spec()->mutable_names();
    Fill(names.mutable_singular(), Lower(names.kind()));
    if (!names.kind().empty()) Fill(names.mutable_list_kind(), names.kind() + "List");
    auto& conversion = *definition.mutable_spec()->mutable_conversion();
    Fill(conversion.mutable_strategy(), "None");
    if (conversion.webhook().has_client_config())
      DefaultWebhookClient(*conversion.mutable_webhook()->mutable_client_config());
  }

  absl::Status Admit(CustomResourceDefinition& definition, const CustomResourceDefinition* /*old*/,
                     Context& context) const override {
    const auto stored = std::ranges::find_if(definition.spec().versions(), &Version::storage);
    if (context.subresource().empty() && stored != definition.spec().versions().end() &&
        !Contains(definition.status().stored_versions(), stored->name())) {
      definition.mutable_status()->add_stored_versions(stored->name());
    }
    return absl::OkStatus();
  }

  void Validate(const CustomResourceDefinition& definition, const CustomResourceDefinition* old,
                const Context& context, const Path& at) const override {
    const Spec& spec = definition.spec();
    ValidateStoredVersions(spec, definition.status().stored_versions(),
                           at["status.storedVersions"]);
    if (context.subresource() == "status") return;

    ValidateIdentity(definition, at);
    ValidateVersions(spec, at["spec"]);
    if (spec.preserve_unknown_fields())
      at["spec.preserveUnknownFields"].Invalid(
          "set x-kubernetes-preserve-unknown-fields in the schema instead");
    ValidateConversion(spec.conversion(), at["spec.conversion"]);
    if (old == nullptr) return;
    at["spec.scope"].Immutable(spec.scope() == old->spec().scope());
    at["spec.names.kind"].Immutable(spec.names().kind() == old->spec().names().kind());
  }

  // It stays until its objects are gone.
  absl::Status AdmitDeletion(CustomResourceDefinition& definition) const override {
    metav1::ObjectMeta& metadata = *definition.mutable_metadata();
    if (!metadata.has_deletion_timestamp() && !Contains(metadata.finalizers(), kCleanupFinalizer))
      metadata.add_finalizers(std::string(kCleanupFinalizer));
    return absl::OkStatus();
  }
};

}  // namespace

const Rules& CustomResourceDefinitionRules() { return Shared<ForDefinitions>(); }

}  // namespace muster
