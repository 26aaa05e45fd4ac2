#include "store/custom/custom_resource.h"

#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/custom/rule_tree.h"
#include "store/custom/views.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/autoscaling_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/compiled.h"
#include "store/value/api_version.h"

namespace muster {
namespace {

using apiextensionsv1::CustomResourceDefinition;
using internal::CustomObject;
using Version = apiextensionsv1::CustomResourceDefinitionVersion;

// All but the metadata.
Json ContentOf(const CustomObject& object) {
  Json content = object.content().empty() ? Json::Object()
                                          : ParseJson(object.content()).value_or(Json::Object());
  if (object.has_status())
    content.Slot("status") = ParseJson(object.status().raw()).value_or(Json());
  return content;
}

void SetContent(CustomObject& object, Json content) {
  const Json status = content.Take("status");
  status.is_null() ? object.clear_status() : object.mutable_status()->set_raw(ToText(status));
  object.set_content(content.members().empty() ? "" : ToText(content));
}

// Returns the encoded object after `edit(content)`. Its metadata is not even parsed.
template <typename Edit>
std::string EditContent(std::string_view bytes, Edit edit) {
  auto object = Parse<CustomObject>(WithField(bytes, MetadataView::kField, ""));
  Json content = ContentOf(object);
  edit(content);
  SetContent(object, std::move(content));
  return WithField(object.SerializeAsString(), MetadataView::kField, MetadataView(bytes).bytes());
}

Json ContentIn(std::string_view bytes) {
  return ContentOf(Parse<CustomObject>(WithField(bytes, MetadataView::kField, "")));
}

Subresource ScaleSubresource(const apiextensionsv1::CustomResourceSubresourceScale& paths) {
  const auto compile = [](const std::string& text) {
    return JsonPath::Parse(text).value_or(JsonPath());
  };
  const auto view = [wanted = compile(paths.spec_replicas_path()),
                     actual = compile(paths.status_replicas_path()),
                     selector = compile(paths.label_selector_path())](const Object& object) {
    const Json content = ContentIn(object.bytes);
    const auto metadata = Parse<metav1::ObjectMeta>(object.metadata().bytes());
    autoscalingv1::Scale scale;
    scale.mutable_metadata()->set_name(metadata.name());
    scale.mutable_metadata()->set_namespace_(metadata.namespace_());
    scale.mutable_metadata()->set_uid(metadata.uid());
    *scale.mutable_metadata()->mutable_creation_timestamp() = metadata.creation_timestamp();
    scale.mutable_spec()->set_replicas(static_cast<int32_t>(wanted.First(content).integer()));
    scale.mutable_status()->set_replicas(static_cast<int32_t>(actual.First(content).integer()));
    scale.mutable_status()->set_selector(selector.First(content).text());
    return scale.SerializeAsString();
  };
  const auto merge = [keys = compile(paths.spec_replicas_path()).Keys()](
                         const Object& old, std::string_view sent, Context& /*context*/) {
    return EditContent(old.bytes, [&](Json& content) {
      Json* replicas = &content;
      for (const std::string& key : keys) replicas = &replicas->Slot(key);
      *replicas = Parse<autoscalingv1::Scale>(sent).spec().replicas();
    });
  };
  return {.name = "scale",
          .merge = merge,
          .type = &TypeOf<autoscalingv1::Scale>(),
          .api_version = "autoscaling/v1",
          .view = view};
}

// An object is stored with the version and definition under which it was written. Read under any
// other, it is first brought into the shape of that one's schema.
Traits TraitsOf(const Version& version, const std::string& origin) {
  const SchemaProps& schema = version.schema().open_api_v3_schema();
  Traits traits{.has_generation = true, .needs_version_to_update = true};
  if (version.deprecated()) {
    const auto written = Parse<CustomObject::Origin>(origin);
    traits.deprecation_warning =
        version.has_deprecation_warning()
            ? version.deprecation_warning()
            : Concat(written.api_version(), " ", written.kind(), " is deprecated");
  }
  if (version.subresources().has_scale())
    traits.subresources.push_back(ScaleSubresource(version.subresources().scale()));
  traits.prune = [&schema](std::string_view bytes, std::vector<std::string>& complaints) {
    return EditContent(bytes,
                       [&](Json& content) { PruneUnknown(schema, true, content, complaints); });
  };
  traits.to_stored = [origin](std::string_view bytes) {
    return WithField(bytes, CustomObject::kOriginFieldNumber, origin);
  };
  traits.from_stored = [&schema, origin](std::string_view stored) {
    std::string bytes =
        InVersion(stored, BytesAt(origin, {CustomObject::Origin::kApiVersionFieldNumber}));
    const std::string_view own = BytesAt(stored, {CustomObject::kOriginFieldNumber});
    if (own == origin || FindField(own, CustomObject::Origin::kIsForeignFieldNumber).integer != 0)
      return bytes;
    return EditContent(bytes, [&](Json& content) {
      std::vector<std::string> ignored;
      PruneUnknown(schema, true, content, ignored);
      FillDefaults(schema, content);
    });
  };
  return traits;
}

// Rules count on the types and the sizes that the schema promises.
bool BlocksRules(const Cause& cause) {
  return IsOneOf(cause.reason, {"FieldValueNotSupported", "FieldValueRequired", "FieldValueTooLong",
                                "FieldValueTooMany", "FieldValueTypeInvalid"});
}

class ForCustomObjects final : public KindRules<CustomObject> {
 public:
  ForCustomObjects(const Resource& resource, const Version& version, const std::string& origin)
      : KindRules(TraitsOf(version, origin)),
        resource_(resource),
        version_(version),
        schema_(version.schema().open_api_v3_schema()),
        checker_(schema_),
        rule_tree_(schema_, /*is_root=*/true, Path(faults_)) {}

 private:
  void Default(CustomObject& object) const override {
    Json content = ContentOf(object);
    FillDefaults(schema_, content);
    SetContent(object, std::move(content));
  }

  absl::Status Admit(CustomObject& object, const CustomObject* old,
                     Context& context) const override {
    if (old != nullptr) return absl::OkStatus();
    const ObjectPtr& definition = context.Get({kDefinitions, "", resource_.storage_name});
    if (definition != nullptr && !definition->metadata().is_terminating()) return absl::OkStatus();
    return Forbidden(resource_.About(object.metadata().name()),
                     "create not allowed while custom resource definition is terminating");
  }

  void Validate(const CustomObject& object, const CustomObject* old, const Context& /*context*/,
                const Path& at) const override {
    const Json whole = Whole(object);
    const Json before = old != nullptr ? Whole(*old) : Json();
    checker_.Check(schema_, whole, old != nullptr ? &before : nullptr, at);
    if (!rule_tree_.empty()) {
      std::ranges::any_of(at.causes(), BlocksRules)
          ? at.Report("FieldValueInvalid", "Invalid value: null",
                      "some validation rules were not checked because the object was invalid; "
                      "correct the existing errors to complete validation")
          : rule_tree_.Check(whole, old != nullptr ? &before : nullptr, at);
    }
    if (!version_.subresources().has_scale()) return;
    const std::string& path = version_.subresources().scale().spec_replicas_path();
    at[path].Between(JsonPath::Parse(path).value_or(JsonPath()).First(whole).integer(), 0,
                     std::numeric_limits<int32_t>::max());
  }

  absl::Status Approve(const CustomObject& object, const CustomObject* old,
                       Context& context) const override {
    if (old == nullptr || rule_tree_.empty()) return absl::OkStatus();
    std::vector<Cause> errors;
    for (const Cause& excused : rule_tree_.CheckRatcheted(Whole(object), Whole(*old), Path(errors)))
      context.Warn(Concat(excused.field, ": ", excused.message));
    if (errors.empty()) return absl::OkStatus();
    return Invalid({resource_.group, resource_.type->name, object.metadata().name()}, errors);
  }

  // With all that a schema can say anything about.
  Json Whole(const CustomObject& object) const {
    Json whole = ContentOf(object);
    whole.Slot("apiVersion") = resource_.api_version;
    whole.Slot("kind") = resource_.type->name;
    whole.Slot("metadata").Slot("name") = object.metadata().name();
    if (!object.metadata().generate_name().empty())
      whole.Slot("metadata").Slot("generateName") = object.metadata().generate_name();
    return whole;
  }

  const Resource& resource_;
  const Version& version_;
  const SchemaProps& schema_;
  ValueChecker checker_;
  std::vector<Cause> faults_;  // There are none, unless the definition was imported.
  RuleTree rule_tree_;
};

CustomFacts FactsOf(const CustomResourceDefinition& definition, const Version& version) {
  const auto& names = definition.status().accepted_names();
  CustomFacts facts{.singular = names.singular(), .list_kind = names.list_kind()};
  for (const auto& column : version.additional_printer_columns()) {
    facts.columns.push_back({column.name(), column.type(), column.format(), column.description(),
                             column.priority(), JsonPath::Parse(column.json_path())});
  }
  if (facts.columns.empty())
    facts.columns.push_back(
        {.name = "Age", .type = "date", .path = JsonPath::Parse(".metadata.creationTimestamp")});
  const auto& spec = definition.spec();
  if (spec.conversion().strategy() == "Webhook") facts.conversion = &spec.conversion().webhook();
  for (const Version& each : spec.versions()) {
    if (each.storage()) facts.storage_version = Concat(spec.group(), "/", each.name());
    if (each.served()) facts.served_versions.push_back(Concat(spec.group(), "/", each.name()));
  }
  facts.schema = [&version] {
    return ToTree(TypeOf<SchemaProps>(), version.schema().open_api_v3_schema().SerializeAsString());
  };
  return facts;
}

// One version's Resource, and all that it points to.
struct Compiled {
  std::shared_ptr<const CustomResourceDefinition> definition;
  std::string api_version;
  Type type = TypeOf<CustomObject>();
  std::deque<Type> layout;
  CustomFacts facts;
  std::optional<ForCustomObjects> rules;
  Resource resource;
};

ResourcePtr Compile(const std::shared_ptr<const CustomResourceDefinition>& definition,
                    const Version& version) {
  const auto compiled = std::make_shared<Compiled>();
  const auto& spec = definition->spec();
  const auto& names = definition->status().accepted_names();
  compiled->definition = definition;
  compiled->api_version = Concat(spec.group(), spec.group().empty() ? "" : "/", version.name());
  compiled->type.name = names.kind();
  compiled->type.layout = &CompileLayout(version.schema().open_api_v3_schema(), compiled->layout);
  compiled->facts = FactsOf(*definition, version);
  CustomObject::Origin origin;
  origin.set_api_version(compiled->api_version);
  origin.set_kind(names.kind());
  origin.set_definition_generation(definition->metadata().generation());
  const Rules& rules =
      compiled->rules.emplace(compiled->resource, version, origin.SerializeAsString());

  Resource& resource = compiled->resource = {
      .api_version = compiled->api_version,
      .group = spec.group(),
      .version = version.name(),
      .plural = names.plural(),
      .storage_name = definition->metadata().name(),
      .is_namespaced = spec.scope() == "Namespaced",
      .short_names = {names.short_names().begin(), names.short_names().end()},
      .categories = {names.categories().begin(), names.categories().end()},
      .type = &compiled->type,
      .rules = &rules,
      .status = version.subresources().has_status() ? compiled->type.Find("status") : nullptr,
      .custom = &compiled->facts,
      .owner = compiled,
  };
  resource.Complete();
  for (const auto& field : version.selectable_fields()) {
    if (field.json_path().empty()) continue;
    resource.selectable.push_back(
        {std::string_view(field.json_path()).substr(1),
         [path = JsonPath::Parse(field.json_path()).value_or(JsonPath())](std::string_view object) {
           const Json content = ContentIn(object);
           const Json& value = path.First(content);
           return value.is_string() || value.is_null() ? value.text() : ToText(value);
         }});
  }
  return resource.Share();
}

CustomObject::Origin OriginOf(const Object& object) {
  return Parse<CustomObject::Origin>(BytesAt(object.bytes, {CustomObject::kOriginFieldNumber}));
}

// An established definition of one version, which has no schema.
CustomResourceDefinition DefinitionOf(const internal::ForeignKind& kind) {
  const auto [plural, group] = Cut(kind.metadata().name(), '.');
  CustomResourceDefinition definition;
  definition.mutable_metadata()->set_name(kind.metadata().name());
  auto& names = *definition.mutable_status()->mutable_accepted_names();
  names.set_plural(std::string(plural));
  names.set_singular(Lower(kind.kind_name()));
  names.set_kind(kind.kind_name());
  names.set_list_kind(kind.kind_name() + "List");
  *names.mutable_short_names() = kind.short_names();
  auto& established = *definition.mutable_status()->add_conditions();
  established.set_type("Established");
  established.set_status("True");
  auto& spec = *definition.mutable_spec();
  spec.set_group(std::string(group));
  spec.set_scope(kind.namespaced() ? "Namespaced" : "Cluster");
  Version& version = *spec.add_versions();
  version.set_name(std::string(VersionOf(kind.group_version())));
  version.set_served(true);
  version.mutable_schema()->mutable_open_api_v3_schema()->set_x_kubernetes_preserve_unknown_fields(
      true);
  return definition;
}

// A foreign definition was never validated, and must not lay claim to a built-in kind's bytes.
bool IsInForce(const CustomResourceDefinition& definition) {
  return IsTrue(definition.status().conditions(), "Established") &&
         std::ranges::count(Catalog(), definition.metadata().name(), &Resource::storage_name) == 0;
}

}  // namespace

std::vector<ResourcePtr> ResourcesDefinedBy(const ObjectPtr& definition) {
  return *CompiledFrom<std::vector<ResourcePtr>>(definition, [&] {
    const auto parsed = std::make_shared<const CustomResourceDefinition>(
        definition->Is(kForeignKinds)
            ? DefinitionOf(Parse<internal::ForeignKind>(definition->bytes))
            : Parse<CustomResourceDefinition>(definition->bytes));
    auto resources = std::make_shared<std::vector<ResourcePtr>>();
    for (const Version& version : parsed->spec().versions()) {
      if (version.served() && IsInForce(*parsed)) resources->push_back(Compile(parsed, version));
    }
    return resources;
  });
}

ResourcePtr SchemalessResourceOf(const Object& object) {
  const auto definition = std::make_shared<CustomResourceDefinition>(DefinitionOf(KindOf(object)));
  definition->mutable_metadata()->set_generation(OriginOf(object).definition_generation());
  return Compile(definition, definition->spec().versions(0));
}

internal::ForeignKind KindOf(const Object& object) {
  const Key key = Key::Parse(object.key);
  const CustomObject::Origin origin = OriginOf(object);
  internal::ForeignKind kind;
  kind.mutable_metadata()->set_name(std::string(key.resource));
  kind.set_group_version(origin.api_version());
  kind.set_kind_name(origin.kind());
  kind.set_namespaced(!key.namespace_name.empty());
  return kind;
}

}  // namespace muster
