#include "controller/runtime/scale.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/value/api_error.h"

namespace muster {

absl::StatusOr<Scalable> Scalable::Find(const State& state, std::string_view namespace_name,
                                        std::string_view api_version, std::string_view kind,
                                        std::string_view name) {
  ResourcePtr resource = FindKind(state, api_version, kind);
  const Subresource* scale = resource != nullptr ? resource->FindSubresource("scale") : nullptr;
  if (scale == nullptr)
    return absl::UnimplementedError(Concat(kind, " does not implement the scale subresource"));
  const ObjectPtr& object = state.Find(
      Key{resource->storage_name, resource->is_namespaced ? namespace_name : "", name}.ToString());
  if (object == nullptr) return NotFound(resource->About(name));
  return Scalable{std::move(resource), object, Parse<autoscalingv1::Scale>(scale->view(*object))};
}

Request Scalable::Resize(int32_t replicas) const {
  autoscalingv1::Scale resized = scale;
  resized.mutable_spec()->set_replicas(replicas);
  Request request = RequestFor(Verb::kUpdate, *object);
  request.resource = resource;
  request.subresource = resource->FindSubresource("scale");
  request.body = resized.SerializeAsString();
  return request;
}

}  // namespace muster
