// Custom resources whose versions a webhook converts. An object is converted when it is written,
// and stored with a view for each served version, so that no read, watch or replay calls anything.
#pragma once

#include "store/extend/session.h"

namespace muster {

// Whether the stored object cannot be shown as `resource` until a webhook has converted it.
bool LacksView(const Resource& resource, const Object& stored);
// The same for any served version.
bool LacksSomeView(const Resource& resource, const Object& stored);

// The error for a reader of an object that lacks its view, or else OK.
absl::Status CheckHasView(const Resource& resource, const Object& stored);

// Returns `object`, which is as `from` shows it, as `to` would. Both are versions of one kind.
absl::StatusOr<std::string> ConvertObject(const ExtensionSession& session, const Resource& from,
                                          const Resource& to, std::string_view object);

// Returns a stored object that lacks its view as the request's resource shows it.
absl::StatusOr<std::string> ConvertStored(const ExtensionSession& session, const Object& stored);

// Returns the stored form of `object`, which is as the request's resource shows it. Only the
// storage version must be had; a view that fails is left for later, unless `needs_all`.
absl::StatusOr<std::string> WithViews(const ExtensionSession& session, std::string_view object,
                                      bool needs_all);

// Returns `stored` with the metadata of `changed` if it has views, and they still hold: that is, if
// `changed` differs from `shown` in nothing that a conversion can see to.
std::optional<std::string> KeepingViews(const Object& stored, std::string_view shown,
                                        std::string_view changed);

}  // namespace muster
