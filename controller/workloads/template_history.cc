#include "controller/workloads/template_history.h"

#include "controller/runtime/owning.h"
#include "controller/workloads/template_hash.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/state/index.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using appsv1::ControllerRevision;
using corev1::PodTemplateSpec;

int64_t NumberOf(const ObjectPtr& revision) {
  return static_cast<int64_t>(
      FindField(revision->bytes, ControllerRevision::kRevisionFieldNumber).integer);
}

Json DataOf(const Object& revision) {
  return ParseJson(BytesAt(revision.bytes, {ControllerRevision::kDataFieldNumber,
                                            runtime::RawExtension::kRawFieldNumber}))
      .value_or(Json());
}

// `kubectl rollout undo` sends it as it is.
Json PatchTo(const PodTemplateSpec& wanted) {
  Json tree = ToTree(TypeOf<PodTemplateSpec>(), wanted.SerializeAsString());
  tree.Slot("$patch") = "replace";
  return Json::Object({{"spec", Json::Object({{"template", std::move(tree)}})}});
}

}  // namespace

TemplateHistory::TemplateHistory(const Object& workload, std::vector<ObjectPtr> revisions,
                                 std::string_view hash_label)
    : workload_(workload), revisions_(std::move(revisions)), hash_label_(hash_label) {
  std::ranges::stable_sort(revisions_, {}, NumberOf);
}

const Object* TemplateHistory::Settle(const PodTemplateSpec& wanted, int32_t& collisions,
                                      const State& state, Plan& plan) const {
  constexpr size_t kLongestPrefix = 223;
  const Json patch = PatchTo(wanted);
  const int64_t next = revisions_.empty() ? 1 : NumberOf(revisions_.back()) + 1;
  const auto equal = std::find_if(revisions_.rbegin(), revisions_.rend(),
                                  [&](const ObjectPtr& each) { return DataOf(*each) == patch; });
  if (equal != revisions_.rend()) {
    if (equal == revisions_.rbegin()) return equal->get();
    auto restored = Parse<ControllerRevision>((*equal)->Versioned());
    restored.set_revision(next);
    plan.writes.push_back(UpdateRequest(restored));
    return nullptr;
  }

  ControllerRevision revision;
  revision.set_revision(next);
  revision.mutable_data()->set_raw(ToText(patch));
  const std::string hash = TemplateHash(revision.data().raw(), collisions);
  auto owner = Parse<metav1::ObjectMeta>(workload_.metadata().bytes());
  metav1::ObjectMeta& metadata = *revision.mutable_metadata();
  metadata.set_name(Concat(Shortened(owner.name(), kLongestPrefix), "-", hash));
  metadata.set_namespace_(owner.namespace_());
  metadata.mutable_annotations()->Swap(owner.mutable_annotations());
  *metadata.mutable_labels() = wanted.metadata().labels();
  Slot(metadata.mutable_labels(), hash_label_) = hash;
  *metadata.add_owner_references() = ControlledBy(workload_);
  if (state.Find(Key{kControllerRevisions, owner.namespace_(), metadata.name()}.ToString()) ==
      nullptr) {
    plan.writes.push_back(CreateRequest(revision));
  } else {
    ++collisions;
  }
  return nullptr;
}

std::optional<PodTemplateSpec> TemplateHistory::TemplateOf(std::string_view name) const {
  const auto found = std::ranges::find(revisions_, name, &Object::name);
  if (found == revisions_.end()) return std::nullopt;
  const absl::StatusOr<Decoded> decoded =
      FromTree(TypeOf<PodTemplateSpec>(), DataOf(**found)["spec"]["template"]);
  return decoded.ok() ? std::optional(Parse<PodTemplateSpec>(decoded->bytes)) : std::nullopt;
}

void TemplateHistory::Trim(int32_t limit, absl::FunctionRef<bool(const Object&)> is_in_use,
                           Plan& plan) const {
  std::vector<ObjectPtr> idle = revisions_;
  std::erase_if(idle, [&](const ObjectPtr& each) {
    return each == revisions_.back() || each->metadata().is_terminating() || is_in_use(*each);
  });
  for (int64_t i = 0; i < std::ssize(idle) - std::max(limit, 0); ++i)
    plan.writes.push_back(DeleteRequest(*idle[i]));
}

}  // namespace muster
