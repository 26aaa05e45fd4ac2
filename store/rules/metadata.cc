#include "store/rules/metadata.h"

#include "store/base/string_map.h"
#include "store/base/text.h"

namespace muster {
namespace {

void ValidateOwners(const metav1::ObjectMeta& metadata, const Path& at) {
  for (const metav1::OwnerReference& owner : metadata.owner_references()) {
    const auto require = [&](std::string_view field, std::string_view value) {
      if (value.empty()) at[field].Invalid(value, "must not be empty");
    };
    require("apiVersion", owner.api_version());
    require("kind", owner.kind());
    require("name", owner.name());
    require("uid", owner.uid());
  }
  if (std::ranges::count_if(metadata.owner_references(), &metav1::OwnerReference::controller) > 1) {
    at.Invalid("only one reference can have controller set to true");
  }
}

void ValidateChange(const metav1::ObjectMeta& metadata, const metav1::ObjectMeta& old,
                    const Path& at) {
  at["deletionTimestamp"].Immutable(metadata.has_deletion_timestamp() ==
                                    old.has_deletion_timestamp());
  at["deletionGracePeriodSeconds"].Immutable(
      metadata.has_deletion_grace_period_seconds() == old.has_deletion_grace_period_seconds() &&
      metadata.deletion_grace_period_seconds() == old.deletion_grace_period_seconds());
  if (!old.has_deletion_timestamp()) return;
  const ViewSet known(old.finalizers().begin(), old.finalizers().end());
  if (!std::ranges::all_of(metadata.finalizers(),
                           [&](const std::string& each) { return known.contains(each); })) {
    at["finalizers"].Forbidden("no new finalizers can be added if the object is being deleted");
  }
}

}  // namespace

metav1::ObjectMeta& MetadataOf(Message& object) {
  const auto* field = object.GetDescriptor()->FindFieldByNumber(MetadataView::kField);
  return static_cast<metav1::ObjectMeta&>(*object.GetReflection()->MutableMessage(&object, field));
}

void ValidateMetadata(const metav1::ObjectMeta& metadata, const metav1::ObjectMeta* old,
                      NameCheck check_name, const Path& at) {
  if (old != nullptr) {
    ValidateChange(metadata, *old, at);
  } else if (metadata.name().empty()) {
    at["name"].Required("name or generateName is required");
  } else {
    at["name"].Matches(check_name, metadata.name());
    std::string prefix = metadata.generate_name();
    if (prefix.size() > 1 && prefix.ends_with('-')) prefix.back() = 'a';
    if (const auto problem = check_name(prefix); !prefix.empty() && !problem.empty()) {
      at["generateName"].Invalid(metadata.generate_name(), problem);
    }
  }
  ValidateLabels(metadata.labels(), at["labels"]);
  ValidateAnnotations(metadata.annotations(), at["annotations"]);
  ValidateOwners(metadata, at["ownerReferences"]);
  at["finalizers"].Each(metadata.finalizers(), ValidateFinalizer);
  if (Contains(metadata.finalizers(), kOrphanFinalizer) &&
      Contains(metadata.finalizers(), kForegroundFinalizer)) {
    at["finalizers"].Invalid("orphan and foregroundDeletion cannot both be set");
  }
}

void ValidateLabels(const Labels& labels, const Path& at) {
  for (const auto& label : labels) {
    at.Matches(CheckQualifiedName, label.key());
    at.Matches(CheckLabelValue, label.value());
  }
}

void ValidateAnnotations(const Labels& annotations, const Path& at) {
  constexpr size_t kMaxBytes = 256 << 10;
  size_t bytes = 0;
  for (const auto& annotation : annotations) {
    at.Matches(CheckQualifiedName, Lower(annotation.key()));
    bytes += annotation.key().size() + annotation.value().size();
  }
  if (bytes > kMaxBytes) at.TooLong(kMaxBytes);
}

void ValidateFinalizer(std::string_view finalizer, const Path& at) {
  if (at.Matches(CheckQualifiedName, finalizer) && !Has(finalizer, "/") &&
      !IsOneOf(finalizer, {"kubernetes", kOrphanFinalizer, kForegroundFinalizer})) {
    at.Invalid(finalizer, "name is neither a standard finalizer name nor is it fully qualified");
  }
}

void ValidateSelector(const metav1::LabelSelector& selector, const Path& at) {
  ValidateLabels(selector.match_labels(), at["matchLabels"]);
  at["matchExpressions"].Each(selector.match_expressions(), [](const auto& term, const Path& here) {
    if (IsOneOf(term.operator_(), {"In", "NotIn"})) {
      if (term.values().empty())
        here["values"].Required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (!IsOneOf(term.operator_(), {"Exists", "DoesNotExist"})) {
      here["operator"].Invalid(term.operator_(), "not a valid selector operator");
    } else if (!term.values().empty()) {
      here["values"].Forbidden(
          "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    }
    here["key"].Matches(CheckQualifiedName, term.key());
    here["values"].Each(term.values(), [](const auto& value, const Path& item) {
      item.Matches(CheckLabelValue, value);
    });
  });
}

std::string_view NameOrPrefix(const metav1::ObjectMeta& metadata) {
  return metadata.name().empty() ? metadata.generate_name() : metadata.name();
}

}  // namespace muster
