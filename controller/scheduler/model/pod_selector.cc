#include "controller/scheduler/model/pod_selector.h"

#include "store/base/text.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {
namespace {

constexpr Mark kAnyPod = 0;

Mark LabelMark(std::string_view key, std::string_view value) {
  return absl::Hash<std::pair<std::string_view, std::string_view>>()({key, value});
}

// No label has an empty key.
Mark NamespaceMark(std::string_view name) { return LabelMark("", name); }

template <typename MarkOf>
Anchor AnchorOf(const std::vector<std::string>& alternatives, const MarkOf& mark_of) {
  Anchor anchor(alternatives.size());
  std::ranges::transform(alternatives, anchor.begin(), mark_of);
  std::ranges::sort(anchor);
  anchor.erase(std::unique(anchor.begin(), anchor.end()), anchor.end());
  return anchor;
}

bool Selects(const Selector& selector, const MetadataView& metadata) {
  return selector.MatchesWith([&](std::string_view key) { return metadata.Label(key); });
}

std::string Spell(const std::optional<Selector>& selector) {
  return selector ? Concat("{", selector->ToString(), "}") : "-";
}

}  // namespace

Identity::Identity(std::string_view pod)
    : pod_(pod),
      namespace_name_(metadata().namespace_name()),
      is_terminating_(metadata().is_terminating()),
      marks_{kAnyPod, NamespaceMark(namespace_name_)} {
  for (const WireField& field : WireFields(metadata().bytes())) {
    if (field.number != metav1::ObjectMeta::kLabelsFieldNumber) continue;
    marks_.push_back(LabelMark(BytesAt(field.bytes, {util::StringEntry::kKeyFieldNumber}),
                               BytesAt(field.bytes, {util::StringEntry::kValueFieldNumber})));
  }
}

bool Identity::has_labels() const {
  return FindField(metadata().bytes(), metav1::ObjectMeta::kLabelsFieldNumber).number != 0;
}

PodSelector::PodSelector(Parts parts)
    : parts_(std::move(parts)),
      key_(Concat(Spell(parts_.labels), Join(parts_.namespaces, ","), Spell(parts_.more_namespaces),
                  parts_.skips_terminating ? "!" : ";")) {}

bool PodSelector::Matches(const Identity& pod, const Namespaces& namespaces) const {
  if (!parts_.labels || (parts_.skips_terminating && pod.is_terminating()) ||
      !Selects(*parts_.labels, pod.metadata()))
    return false;
  if (Contains(parts_.namespaces, pod.namespace_name())) return true;
  if (!parts_.more_namespaces) return false;
  const auto home = namespaces.find(pod.namespace_name());
  return Selects(*parts_.more_namespaces,
                 home != namespaces.end() ? home->second->metadata() : MetadataView(""));
}

std::vector<Anchor> PodSelector::Anchors() const {
  if (!parts_.labels) return {Anchor()};
  std::vector<Anchor> anchors;
  for (const Requirement& each : parts_.labels->requirements()) {
    if (each.op == Requirement::Operator::kEquals || each.op == Requirement::Operator::kIn)
      anchors.push_back(AnchorOf(each.values, std::bind_front(LabelMark, each.key)));
  }
  anchors.push_back(parts_.more_namespaces ? Anchor{kAnyPod}
                                           : AnchorOf(parts_.namespaces, NamespaceMark));
  return anchors;
}

}  // namespace muster
