// Between HTTP and the store's requests and outcomes.
#pragma once

#include "apiserver/rest/call.h"
#include "store/engine/store.h"

namespace muster {

// Adds to `warnings` what the client should hear even if the write succeeds.
absl::StatusOr<Request> ReadWriteRequest(const Call& call, Verb verb,
                                         std::vector<std::string>& warnings);

HttpResponse WriteResponse(Format format, const PendingWrite& write,
                           const std::vector<std::string>& warnings);

// The reply to a read of `object`, or of a subresource's view of it.
HttpResponse ReadResponse(int status, Format format, const Resource& resource,
                          const Subresource* subresource, const Object& object);

// The reply to a GET of one object.
absl::StatusOr<HttpResponse> GetObject(const State& state, const Call& call);

// Deletes the selected objects one by one, and waits for that.
absl::StatusOr<HttpResponse> DeleteCollection(const Call& call, Store& store);

}  // namespace muster
