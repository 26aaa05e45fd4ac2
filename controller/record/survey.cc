#include "controller/record/survey.h"

#include "controller/client/paging.h"
#include "store/log/redaction.h"
#include "store/rules/builtin.h"
#include "store/state/index.h"
#include "store/value/api_version.h"
#include "store/write/foreign.h"

namespace muster::record {
namespace {

using namespace std::chrono_literals;

// Of a kind's versions, the stored one is best, and then any other that Muster has.
int Merit(const RemoteResource& resource) {
  const Resource* builtin = FindKind(resource.api_version, resource.kind);
  return builtin == nullptr ? 0 : builtin->traits().to_stored ? 1 : 2;
}

void Consider(const RemoteResource& resource, const Wanted& wanted,
              std::vector<RemoteKind>& kinds) {
  // Muster's own kinds describe the folder, so no source may write them.
  if (!Contains(resource.verbs, "list") || !Contains(resource.verbs, "watch") ||
      GroupOf(resource.api_version) == GroupOf(kInternalVersion) ||
      resource.plural.find_first_of("./") != std::string::npos)
    return;
  const auto names_it = [&](const std::string& word) { return resource.IsCalled(word); };
  const Resource* builtin = BuiltinFor(resource.api_version, resource.kind);
  RemoteKind kind{resource,
                  builtin != nullptr ? builtin->storage_name
                                     : StorageName(resource.api_version, resource.plural),
                  (wanted.kinds.empty() || std::ranges::any_of(wanted.kinds, names_it)) &&
                      std::ranges::none_of(wanted.excluded_kinds, names_it)};
  const auto known = std::ranges::find(kinds, kind.storage_name, &RemoteKind::storage_name);
  if (known == kinds.end()) {
    kinds.push_back(std::move(kind));
  } else if (Merit(resource) > Merit(known->resource)) {
    *known = std::move(kind);
  }
}

absl::StatusOr<Listing> ListIn(Client& client, const RemoteResource& resource,
                               const std::string& namespace_name,
                               const std::function<void(Json)>& visit,
                               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(
      std::string version,
      ListInPages(client, {.target = resource.Path(namespace_name), .timeout = 2min, .stop = stop},
                  visit));
  // Or else a stray reply would read as an empty list, and so as the deletion of everything.
  if (version.empty())
    return Failure("the reply to {} is not a list", resource.Path(namespace_name));
  return Listing{namespace_name, std::move(version)};
}

}  // namespace

absl::StatusOr<Offer> Discover(Client& client, const Wanted& wanted, const std::stop_token& stop) {
  Discovery discovery(client, stop);
  ASSIGN_OR_RETURN(const std::vector<std::string> versions, discovery.Versions());
  Offer offer;
  for (const std::string& version : versions) {
    const std::string group(GroupOf(version));
    // A lesser version must not stand in for one that is only out of reach.
    if (offer.silent_groups.contains(group)) continue;
    const auto resources = discovery.ResourcesOf(version);
    if (resources.ok()) {
      for (const RemoteResource& resource : **resources) Consider(resource, wanted, offer.kinds);
    } else if (group.empty() || stop.stop_requested()) {
      return resources.status();
    } else {
      offer.silent_groups[group] = resources.status();
    }
  }
  if (offer.kinds.empty()) return Failure("the server offers no kind that can be watched");
  return offer;
}

absl::StatusOr<std::shared_ptr<Object>> ReadItem(const RemoteKind& kind, Json item) {
  item.Slot("apiVersion") = kind.resource.api_version;  // The items of a list do not say.
  item.Slot("kind") = kind.resource.kind;
  const bool is_secret = kind.storage_name == kSecrets;
  if (is_secret) {
    // A member that Muster does not know may hold values too.
    Json::Members members = item.TakeMembers();
    std::erase_if(members, [](const Json::Member& member) {
      return !IsOneOf(member.key, {"apiVersion", "kind", "metadata", "type", "immutable", "data"});
    });
    item = Json::Object(std::move(members));
  }
  auto object = ReadForeign(State(), item, {.plural = kind.resource.plural});
  if (!object.ok()) {
    return Failure("skipping {} {}: {}", kind.resource.Label(),
                   Quoted(item["metadata"]["name"].text()),
                   is_secret ? "it is malformed" : MessageOf(object.status()));
  }
  if (is_secret) (*object)->bytes = RedactSecret((*object)->bytes);
  return object;
}

absl::StatusOr<Listing> ListKind(Client& client, const RemoteKind& kind, const Wanted& wanted,
                                 const std::function<void(Json item)>& visit,
                                 const std::stop_token& stop) {
  const RemoteResource& resource = kind.resource;
  if (!resource.is_namespaced) return ListIn(client, resource, "", visit, stop);
  absl::StatusOr<Listing> listing = ListIn(client, resource, wanted.namespace_name, visit, stop);
  const bool falls_back = absl::IsPermissionDenied(listing.status()) &&
                          wanted.namespace_name.empty() && !wanted.fallback_namespace.empty();
  return falls_back ? ListIn(client, resource, wanted.fallback_namespace, visit, stop) : listing;
}

absl::StatusOr<Survey> TakeSurvey(Client& client,
                                  const std::function<bool(std::string_view)>& wanted,
                                  const std::function<void()>& on_object) {
  ASSIGN_OR_RETURN(const Offer offer, Discover(client, {}));
  Survey survey;
  for (const auto& [group, status] : offer.silent_groups)
    survey.omissions[group] = MessageOf(status);
  for (const RemoteKind& kind : offer.kinds) {
    if (!wanted(kind.storage_name)) continue;
    const absl::Status status =
        ListKind(client, kind, {}, [&](Json item) {
          const auto revision = ParseInteger<Revision>(item["metadata"]["resourceVersion"].text());
          item.Slot("metadata").Take("managedFields");  // Half of the work, and of no use here.
          const auto object = ReadItem(kind, std::move(item));
          if (!object.ok())
            return void(survey.omissions[kind.storage_name] = MessageOf(object.status()));
          (*object)->revision = revision.value_or(0);
          survey.state.Set((*object)->key, *object);
          on_object();
        }).status();
    if (absl::IsPermissionDenied(status) || absl::IsNotFound(status)) {
      survey.omissions[kind.storage_name] = MessageOf(status);
    } else {
      RETURN_IF_ERROR(Within("cannot list " + kind.storage_name, status));
    }
  }
  return survey;
}

}  // namespace muster::record
