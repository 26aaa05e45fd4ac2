// The rules for what every kind has: metadata, labels and label selectors.
#pragma once

#include "store/rules/rules.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/value/entries.h"

namespace muster {

inline constexpr std::string_view kOrphanFinalizer = "orphan";
inline constexpr std::string_view kForegroundFinalizer = "foregroundDeletion";

metav1::ObjectMeta& MetadataOf(Message& object);

// `old` is nullptr for a new object.
void ValidateMetadata(const metav1::ObjectMeta& metadata, const metav1::ObjectMeta* old,
                      NameCheck check_name, const Path& at);

void ValidateLabels(const Labels& labels, const Path& at);
void ValidateAnnotations(const Labels& annotations, const Path& at);
void ValidateFinalizer(std::string_view finalizer, const Path& at);
void ValidateSelector(const metav1::LabelSelector& selector, const Path& at);

// For a message about an object whose name may be yet to be generated.
std::string_view NameOrPrefix(const metav1::ObjectMeta& metadata);

}  // namespace muster
