// Reads what another cluster holds now. It only ever sends GET.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "controller/client/discovery.h"
#include "store/state/state.h"

namespace muster::record {

struct Wanted {
  // As people type them; see RemoteResource::IsCalled. With no `kinds`, all are wanted.
  std::vector<std::string> kinds;
  std::vector<std::string> excluded_kinds;
  std::string namespace_name;      // Empty for all. Kinds without namespaces are read either way.
  std::string fallback_namespace;  // For a kind that may not be read in all namespaces.
};

// One version of a kind that can be listed and watched.
struct RemoteKind {
  RemoteResource resource;
  std::string storage_name;  // Its `Key::resource`.
  bool is_wanted = false;
};

struct Offer {
  std::vector<RemoteKind> kinds;  // Each once, in the version that Muster has if there is one.
  std::map<std::string, absl::Status> silent_groups;  // Whose kinds may be missing above.
};

absl::StatusOr<Offer> Discover(Client& client, const Wanted& wanted,
                               const std::stop_token& stop = {});

// Returns an item of a list or a watch as it is stored. A Secret loses its values here.
absl::StatusOr<std::shared_ptr<Object>> ReadItem(const RemoteKind& kind, Json item);

struct Listing {
  std::string namespace_name;  // Empty for all.
  std::string resource_version;
};

// Lists a kind, a page at a time. Fails with PermissionDenied if it may not be read anywhere.
absl::StatusOr<Listing> ListKind(Client& client, const RemoteKind& kind, const Wanted& wanted,
                                 const std::function<void(Json item)>& visit,
                                 const std::stop_token& stop = {});

struct Survey {
  State state;
  std::map<std::string, std::string> omissions;  // Why a kind, or a group, is not all there.
};

// Lists the kinds whose storage names are `wanted`, once. Each kind is consistent in itself. An
// object's revision is its `resourceVersion`. `on_object` is called for each.
absl::StatusOr<Survey> TakeSurvey(Client& client,
                                  const std::function<bool(std::string_view)>& wanted,
                                  const std::function<void()>& on_object);

}  // namespace muster::record
