#include "store/base/text.h"
#include "store/codec/to_json.h"
#include "store/codec/wire.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/validate_parts.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

void ValidateMode(int32_t mode, const Path& at) {
  if (mode < 0 || mode > 0777)
    at.Invalid(mode, "must be a number between 0 and 0777 (octal), both inclusive");
}

void ValidateFileName(std::string_view path, const Path& at) {
  at.Present(path);
  ValidateRelativePath(path, at);
  if (path.starts_with("..") && !path.starts_with("../"))
    at.Invalid(path, "must not start with '..'");
}

void ValidateKeyToPath(const corev1::KeyToPath& item, const Path& at) {
  at["key"].Present(item.key());
  ValidateFileName(item.path(), at["path"]);
  ValidateMode(item.mode(), at["mode"]);
}

void ValidateDownwardFile(const corev1::DownwardAPIVolumeFile& file, const Path& at) {
  ValidateFileName(file.path(), at["path"]);
  ValidateMode(file.mode(), at["mode"]);
  if (file.has_field_ref()) {
    ValidateFieldReference(file.field_ref(),
                           {"metadata.annotations", "metadata.labels", "metadata.name",
                            "metadata.namespace", "metadata.uid"},
                           at["fieldRef"]);
    if (file.has_resource_field_ref())
      at.Invalid("fieldRef and resourceFieldRef can not be specified simultaneously");
  } else if (!file.has_resource_field_ref()) {
    at.Required("one of fieldRef and resourceFieldRef is required");
  }
}

template <typename Source>
void ValidateNamedItems(const Source& source, const Path& at) {
  at["name"].Present(source.reference().name());
  at["items"].Each(source.items(), ValidateKeyToPath);
}

void ValidateProjection(const corev1::VolumeProjection& projection, const Path& at) {
  if (projection.has_secret()) ValidateNamedItems(projection.secret(), at["secret"]);
  if (projection.has_config_map()) ValidateNamedItems(projection.config_map(), at["configMap"]);
  for (const auto& file : projection.downward_api().items())
    ValidateDownwardFile(file, at["downwardAPI"]);
  if (projection.has_service_account_token()) {
    const auto& token = projection.service_account_token();
    at["serviceAccountToken.expirationSeconds"].Between(token.expiration_seconds(), 600,
                                                        int64_t{1} << 32);
    ValidateFileName(token.path(), at["serviceAccountToken.path"]);
  }
  const std::array kinds = {projection.has_secret(), projection.has_config_map(),
                            projection.has_downward_api(), projection.has_service_account_token()};
  if (std::ranges::count(kinds, true) > 1)
    at.Forbidden("may not specify more than 1 volume type per source");
}

void ValidateDistinctFiles(const corev1::ProjectedVolumeSource& volume, const Path& at) {
  ViewSet paths;
  const auto check = [&](const auto& files) {
    for (const auto& file : files) {
      if (!file.path().empty() && !paths.insert(file.path()).second)
        at.Invalid(file.path(), "conflicting duplicate paths");
    }
  };
  for (const corev1::VolumeProjection& projection : volume.sources()) {
    check(projection.secret().items());
    check(projection.config_map().items());
    check(projection.downward_api().items());
  }
}

// There are thirty kinds of source. The schema says which there are, and what each requires.
void ValidateShape(const corev1::VolumeSource& source, const Path& at) {
  const Type& type = TypeOf<corev1::VolumeSource>();
  const std::string bytes = source.SerializeAsString();
  bool has_kind = source.has_empty_dir();
  for (const WireField& set : WireFields(bytes)) {
    if (set.number == corev1::VolumeSource::kEmptyDirFieldNumber) continue;
    const Field& kind = type.fields.at(type.IndexOf(set.number));
    if (std::exchange(has_kind, true)) {
      at[kind.name].Forbidden("may not specify more than 1 volume type");
      continue;
    }
    for (const Field& field : kind.type->fields) {
      const bool is_text = field.type->form == Form::kString;
      if (field.required && is_text && FindField(set.bytes, field.number).number == 0)
        at[kind.name][field.name].Required();
    }
  }
}

void ValidateClaimTemplate(const corev1::PersistentVolumeClaimTemplate& claim, const Path& at) {
  ValidateAnnotations(claim.metadata().annotations(), at["metadata.annotations"]);
  ValidateLabels(claim.metadata().labels(), at["metadata.labels"]);
  const Json metadata = ToTree(TypeOf<metav1::ObjectMeta>(), claim.metadata().SerializeAsString());
  for (const auto& [name, value] : metadata.members()) {
    if (!value.is_null() && !IsOneOf(name, {"annotations", "labels"}))
      at["metadata"][name].Forbidden("cannot be set");
  }
  ValidateClaimSpec(claim.spec(), at["spec"]);
}

void ValidateSource(const corev1::VolumeSource& source, const Path& at) {
  ValidateShape(source, at);
  if (Quantity::Of(source.empty_dir().size_limit().text()).sign() < 0)
    at["emptyDir.sizeLimit"].Forbidden("must not be negative");
  if (source.has_host_path()) ValidateHostPath(source.host_path(), at["hostPath"]);
  if (source.has_secret()) {
    at["secret.secretName"].Present(source.secret().secret_name());
    at["secret.items"].Each(source.secret().items(), ValidateKeyToPath);
  }
  if (source.has_config_map()) ValidateNamedItems(source.config_map(), at["configMap"]);
  for (const auto& file : source.downward_api().items())
    ValidateDownwardFile(file, at["downwardAPI"]);
  at["projected.sources"].Each(source.projected().sources(), ValidateProjection);
  ValidateMode(source.secret().default_mode(), at["secret.defaultMode"]);
  ValidateMode(source.config_map().default_mode(), at["configMap.defaultMode"]);
  ValidateMode(source.downward_api().default_mode(), at["downwardAPI.defaultMode"]);
  ValidateMode(source.projected().default_mode(), at["projected.defaultMode"]);
  ValidateDistinctFiles(source.projected(), at["projected"]);
  if (source.has_nfs() && !source.nfs().path().starts_with('/'))
    at["nfs.path"].Invalid(source.nfs().path(), "must be an absolute path");
  if (source.ephemeral().has_volume_claim_template()) {
    ValidateClaimTemplate(source.ephemeral().volume_claim_template(),
                          at["ephemeral.volumeClaimTemplate"]);
  } else if (source.has_ephemeral()) {
    at["ephemeral.volumeClaimTemplate"].Required();
  }
}

}  // namespace

ViewSet ValidateVolumes(const corev1::PodSpec& spec, const Path& at) {
  ViewSet names;
  at.Each(spec.volumes(), [&](const corev1::Volume& volume, const Path& here) {
    ValidateSource(volume.source(), here);
    if (here["name"].PresentAndMatches(CheckDnsLabel, volume.name()) &&
        !names.insert(volume.name()).second)
      here["name"].Duplicate(volume.name());
  });
  return names;
}

void ValidateFieldReference(const corev1::ObjectFieldSelector& reference, Path::Choices fields,
                            const Path& at) {
  std::string_view path = reference.field_path();
  if (path.ends_with("']") &&
      (ConsumePrefix(path, "metadata.labels['") || ConsumePrefix(path, "metadata.annotations['"))) {
    at.Matches(CheckQualifiedName, Lower(path.substr(0, path.size() - 2)));
  } else if (at["fieldPath"].Present(path) && !IsOneOf(path, fields)) {
    at["fieldPath"].Invalid(
        path, Concat("must be a label, an annotation or one of ", Join(fields, ", ")));
  }
}

void ValidateRelativePath(std::string_view path, const Path& at) {
  if (path.starts_with('/')) at.Invalid(path, "must be a relative path");
  if (Has(path, "..") && Contains(Split(path, '/'), ".."))
    at.Invalid(path, "must not contain '..'");
}

}  // namespace muster
