#include "apiserver/history/line_writer.h"

#include "apiserver/auth/permission.h"
#include "store/codec/json_text.h"
#include "store/patch/diff.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr size_t kMostRemembered = 4096;
constexpr int kLongestChain = 64;

Json IdentityOf(const Resource& resource, const Object& object) {
  const Key key = Key::Parse(object.key);
  Json metadata = Json::Object({{"name", key.name}});
  if (!key.namespace_name.empty()) metadata.Slot("namespace") = key.namespace_name;
  return Json::Object({{"apiVersion", resource.api_version},
                       {"kind", resource.type->name},
                       {"metadata", std::move(metadata)}});
}

// Often half of an object, and dearer than the rest to turn into a tree.
std::string WithoutManagedFields(std::string_view object) {
  return WithField(
      object, MetadataView::kField,
      WithField(MetadataView(object).bytes(), metav1::ObjectMeta::kManagedFieldsFieldNumber, ""));
}

}  // namespace

absl::Status LineWriter::Add(Appender& out, const Event& event) {
  ASSIGN_OR_RETURN(const Json more, Explain(event));
  AddLine(out, event, more);
  return absl::OkStatus();
}

absl::Status LineWriter::AddSummary(Appender& out, const Event& event, const Json::Array& others) {
  ASSIGN_OR_RETURN(Json more, Explain(event));
  // A Secret's values may have changed, which the log cannot tell.
  if (more["changes"] == Json::Array() && !event.object->Is(kSecrets)) return absl::OkStatus();
  if (!others.empty()) more.Slot("earlierActors") = others;
  AddLine(out, event, more);
  return absl::OkStatus();
}

absl::StatusOr<Json> LineWriter::Explain(const Event& event) {
  Json more;
  if (!options_.explains) return more;
  ASSIGN_OR_RETURN(Json changes, ChangesOf(event));
  if (!changes.is_null()) more.Slot("changes") = std::move(changes);
  ASSIGN_OR_RETURN(Json origin, OriginOf(event));
  if (!origin.is_null()) more.Slot("origin") = std::move(origin);
  return more;
}

// Null unless the event is a modification, and the version before it is kept.
absl::StatusOr<Json> LineWriter::ChangesOf(const Event& event) {
  if (event.type != EventType::kModified) return Json();
  Json before;
  if (event.before != nullptr) {
    before = QuietTree(*event.before);
  } else if (event.previous_revision == last_revision_) {
    before = std::move(last_tree_);
  } else {
    ASSIGN_OR_RETURN(const std::optional<Event> previous, log_.Read(event.previous_revision));
    if (!previous) return Json();
    before = QuietTree(*previous->object);
  }
  last_revision_ = event.revision();
  last_tree_ = QuietTree(*event.object);

  // Today's definition knows the keys of a custom resource's lists.
  const Resource& stored = ResourceFor(*event.object);
  const ResourcePtr served = FindResource(present_, stored.api_version, stored.plural);
  Json::Array changes;
  for (FieldDiff& diff :
       DiffFields(*(served != nullptr ? *served : stored).type, before, last_tree_)) {
    Json& change = changes.emplace_back();
    if (diff.after) change.Slot("after") = *std::move(diff.after);
    if (diff.before) change.Slot("before") = *std::move(diff.before);
    change.Slot("path") = std::move(diff.path);
  }
  return Json(std::move(changes));
}

// The change that set off the chain of causes: a person's, if the log leads back to one.
absl::StatusOr<Json> LineWriter::OriginOf(const Event& event) {
  Json origin;
  if (event.cause == 0) return origin;
  Revision cause = event.cause;
  for (int steps = 0; cause != 0 && steps < kLongestChain; ++steps) {
    if (const auto known = origins_.find(cause); known != origins_.end()) {
      origin = known->second;
      break;
    }
    ASSIGN_OR_RETURN(const std::optional<Event> earlier, log_.Read(cause));
    if (!earlier) break;
    origin = Json::Object({{"revision", cause},
                           {"time", FormatMicros(earlier->time.wall)},
                           {"type", NameOf(earlier->type)},
                           {"actor", earlier->actor.name}});
    if (earlier->actor.is_controller) origin.Slot("controller") = true;
    if (earlier->actor.is_inferred) origin.Slot("inferred") = true;
    const Resource& resource = ResourceFor(*earlier->object);
    const Key key = Key::Parse(earlier->object->key);
    if (AuthorizeObjects(present_, *reader_, "get", &resource, key.namespace_name, key.name).ok())
      origin.Slot("object") = IdentityOf(resource, *earlier->object);
    cause = earlier->cause;
  }
  if (origin.is_null()) return origin;
  if (origins_.size() >= kMostRemembered) origins_.clear();
  origins_[event.cause] = origin;
  origins_[event.revision()] = origin;
  return origin;
}

Json LineWriter::QuietTree(const Object& object) {
  const Resource& resource = ResourceFor(object);
  Json tree =
      ToTree(*resource.type, WithoutManagedFields(resource.Show(object, 0)), resource.type_meta());
  RemoveNoise(tree);
  return tree;
}

const Resource& LineWriter::ResourceFor(const Object& object) {
  ResourcePtr& resource =
      resources_[Concat(Key::Parse(object.key).resource, "/",
                        BytesAt(object.bytes, {internal::CustomObject::kOriginFieldNumber}))];
  if (resource == nullptr) resource = ResourceOf(object);
  return *resource;
}

void LineWriter::AddLine(Appender& out, const Event& event, const Json& more) {
  out.Add(fmt::format(R"({{"revision":{},"time":"{}","type":"{}","actor":)", event.revision(),
                      FormatMicros(event.time.wall), NameOf(event.type)));
  AddJsonString(out, event.actor.name);
  if (event.actor.is_controller) out.Add(R"(,"controller":true)");
  if (event.actor.is_inferred) out.Add(R"(,"inferred":true)");
  if (event.cause != 0) out.Add(fmt::format(R"(,"cause":{})", event.cause));
  if (event.continues) out.Add(R"(,"continues":true)");
  for (const auto& [key, value] : more.members()) {
    out.Add(Concat(",\"", key, "\":"));
    AddJson(out, value);
  }
  out.Add(R"(,"object":)");
  const Resource& resource = ResourceFor(*event.object);
  options_.is_brief
      ? AddJson(out, IdentityOf(resource, *event.object))
      : AddJson(out, *resource.type, resource.Show(*event.object), resource.type_meta());
  out.Add("}\n");
}

}  // namespace muster
