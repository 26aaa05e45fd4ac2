#include "store/write/foreign.h"

#include <absl/strings/ascii.h>

#include "store/codec/newer_fields.h"
#include "store/codec/protobuf.h"
#include "store/custom/custom_resource.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"
#include "store/value/api_version.h"

namespace muster {
namespace {

using internal::CustomObject;
using metav1::ManagedFieldsEntry;
using metav1::ObjectMeta;

// Such a word is safe in a key, in a path and between quotes.
bool IsWord(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
  });
}

std::string GuessPlural(std::string_view kind) {
  const std::string word = Lower(kind);
  if (word.ends_with('s') || word.ends_with('x') || word.ends_with("ch") || word.ends_with("sh"))
    return word + "es";
  if (word.size() > 1 && word.ends_with('y') && !Has("aeiou", word.substr(word.size() - 2, 1)))
    return word.substr(0, word.size() - 1) + "ies";
  return word + "s";
}

bool IsBuiltin(std::string_view storage_name) {
  return std::ranges::count(Catalog(), storage_name, &Resource::storage_name) > 0;
}

std::string WithDefaults(const Resource& resource, const std::string& bytes) {
  const std::unique_ptr<Message> message(resource.rules->prototype().New());
  Require(message->ParseFromString(bytes), "decoded objects parse");
  resource.rules->DefaultAny(*message);
  return message->SerializeAsString();
}

std::string WithForeignOrigin(std::string_view bytes, const Decoded& decoded) {
  CustomObject::Origin origin;
  origin.set_api_version(decoded.api_version);
  origin.set_kind(decoded.kind);
  origin.set_is_foreign(true);
  return WithField(bytes, CustomObject::kOriginFieldNumber, origin.SerializeAsString());
}

// Gives the object the namespace that its kind calls for, if that is known, and drops its version.
absl::StatusOr<std::shared_ptr<Object>> Place(std::string_view storage_name,
                                              const Resource* resource, std::string_view bytes) {
  const MetadataView metadata(bytes);
  Key key{storage_name, metadata.namespace_name(), metadata.name()};
  if (resource != nullptr && resource->is_namespaced == key.namespace_name.empty())
    key.namespace_name = resource->is_namespaced ? "default" : "";
  if (key.name.empty()) return BadInput("the object has no metadata.name");
  for (const std::string_view part : {key.namespace_name, key.name}) {
    if (Has(part, "/") || Has(part, {"\0", 1})) return BadInput("{} is not a name", Quoted(part));
  }
  const std::string placed =
      WithField(metadata.bytes(), ObjectMeta::kNamespaceFieldNumber, key.namespace_name);
  return std::make_shared<Object>(key.ToString(),
                                  WithVersion(WithField(bytes, MetadataView::kField, placed), 0));
}

struct Entry {
  std::string_view manager;
  std::string_view subresource;
  int64_t seconds = 0;
  size_t size = 0;  // Of the fields that it owns.
};

std::vector<Entry> EntriesOf(const Object* object) {
  std::vector<Entry> entries;
  if (object == nullptr) return entries;
  for (const WireField& field : WireFields(object->metadata().bytes())) {
    if (field.number != ObjectMeta::kManagedFieldsFieldNumber) continue;
    const auto part = [&](uint32_t number) { return BytesAt(field.bytes, {number}); };
    const WireField seconds =
        FindField(part(ManagedFieldsEntry::kTimeFieldNumber), metav1::Time::kSecondsFieldNumber);
    entries.push_back({part(ManagedFieldsEntry::kManagerFieldNumber),
                       part(ManagedFieldsEntry::kSubresourceFieldNumber),
                       static_cast<int64_t>(seconds.integer),
                       part(ManagedFieldsEntry::kFieldsV1FieldNumber).size()});
  }
  return entries;
}

// Kubernetes notes no manager for a binding or for the start of a deletion.
bool LeavesNoEntry(const Object& before, const Object& after) {
  return before.metadata().is_terminating() != after.metadata().is_terminating() ||
         (after.Is(kPods) && NodeOfPod(before.bytes) != NodeOfPod(after.bytes));
}

}  // namespace

const Resource* BuiltinFor(std::string_view api_version, std::string_view kind) {
  if (const Resource* exact = FindKind(api_version, kind)) return exact;
  const auto other = std::ranges::find_if(Catalog(), [&](const Resource& each) {
    return each.type->name == kind && each.group == GroupOf(api_version);
  });
  return other != Catalog().end() ? &*other : nullptr;
}

absl::StatusOr<std::shared_ptr<Object>> ReadForeign(const State& state, const Json& object,
                                                    const ForeignOptions& options) {
  const std::string& api_version = object["apiVersion"].text();
  const std::string& kind = object["kind"].text();
  if (api_version.empty() || kind.empty())
    return BadInput("the object lacks `kind` or `apiVersion`");
  if (!IsWord(kind, "-") || !IsWord(VersionOf(api_version), "-") ||
      (Has(api_version, "/") && !IsWord(GroupOf(api_version), ".-")))
    return BadInput("{} in {} is not the name of a kind", Quoted(kind), Quoted(api_version));

  if (const Resource* builtin = BuiltinFor(api_version, kind)) {
    if (builtin->traits().is_unstored) return BadInput("a {} is never stored", kind);
    ASSIGN_OR_RETURN(Decoded decoded, FromNewerTree(*builtin->type, object));
    if (options.fills_defaults) decoded.bytes = WithDefaults(*builtin, decoded.bytes);
    if (const auto& to_stored = builtin->traits().to_stored)
      decoded.bytes = to_stored(decoded.bytes);
    return Place(builtin->storage_name, builtin, decoded.bytes);
  }

  const ResourcePtr defined = options.plural.empty()
                                  ? FindKind(state, api_version, kind)
                                  : FindResource(state, api_version, options.plural);
  const std::string plural = !options.plural.empty() ? std::string(options.plural)
                             : defined != nullptr    ? std::string(defined->plural)
                                                     : GuessPlural(kind);
  const std::string storage_name = StorageName(api_version, plural);
  if (!IsWord(plural, "-") || IsBuiltin(storage_name))
    return BadInput("a {} cannot be stored among the {}", kind, Quoted(storage_name));
  ASSIGN_OR_RETURN(Decoded decoded, FromNewerTree(TypeOf<CustomObject>(), object));
  if (options.fills_defaults && defined != nullptr && defined->custom != nullptr)
    decoded.bytes = WithDefaults(*defined, decoded.bytes);
  return Place(storage_name, defined.get(), WithForeignOrigin(decoded.bytes, decoded));
}

std::shared_ptr<Object> DescribeUnknownKind(const State& state, const Object& object,
                                            const std::vector<std::string>& short_names) {
  const std::string_view storage_name = Key::Parse(object.key).resource;
  if (IsBuiltin(storage_name) ||
      state.Find(Key{kDefinitions, "", storage_name}.ToString()) != nullptr)
    return nullptr;
  std::string key = Key{kForeignKinds, "", storage_name}.ToString();
  if (state.Find(key) != nullptr) return nullptr;
  internal::ForeignKind kind = KindOf(object);
  kind.mutable_short_names()->Assign(short_names.begin(), short_names.end());
  return std::make_shared<Object>(std::move(key), kind.SerializeAsString());
}

Actor InferActor(const Object* before, const Object* after) {
  const std::vector<Entry> old_entries = EntriesOf(before);
  const std::vector<Entry> entries = EntriesOf(after);
  // A writer's entry is new, later or larger. One that only shrank lost fields to the writer.
  const auto has_advanced = [&](const Entry& entry) {
    return std::ranges::none_of(old_entries, [&](const Entry& old) {
      return old.manager == entry.manager && old.subresource == entry.subresource &&
             old.seconds == entry.seconds && old.size >= entry.size;
    });
  };
  // If none has advanced, the latest writer wrote again within the same second.
  const auto best = std::ranges::max_element(entries, {}, [&](const Entry& entry) {
    return std::pair(has_advanced(entry), entry.seconds);
  });
  const bool is_known = best != entries.end() && !best->manager.empty() &&
                        (has_advanced(*best) || !LeavesNoEntry(*before, *after));
  return {.name = is_known ? std::string(best->manager) : "unknown", .is_inferred = true};
}

}  // namespace muster
