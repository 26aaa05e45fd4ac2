#include "store/write/request.h"

namespace muster {

absl::Status AwaitingWebhooks() { return absl::CancelledError("webhooks have yet to answer"); }

Request RequestFor(Verb verb, const Object& object) {
  const Key key = Key::Parse(object.key);
  return {.verb = verb,
          .resource = ResourceOf(object),
          .namespace_name = std::string(key.namespace_name),
          .name = std::string(key.name)};
}

Request DeleteRequest(const Object& object, Propagation propagation) {
  Request request = RequestFor(Verb::kDelete, object);
  request.deletion = {.propagation = propagation, .uid = std::string(object.metadata().uid())};
  return request;
}

}  // namespace muster
