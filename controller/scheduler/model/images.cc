#include "controller/scheduler/model/images.h"

#include "store/codec/repeated_field.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::ContainerImage;

std::string_view ImagesOf(const Object* node) {
  return node != nullptr ? AllOfField(BytesAt(node->bytes, {corev1::Node::kStatusFieldNumber}),
                                      corev1::NodeStatus::kImagesFieldNumber)
                         : "";
}

template <typename Visit>
void ForEachName(std::string_view images, Visit visit) {
  for (const WireField& image : WireFields(images)) {
    const uint64_t size = FindField(image.bytes, ContainerImage::kSizeBytesFieldNumber).integer;
    for (const WireField& name :
         WireFields(AllOfField(image.bytes, ContainerImage::kNamesFieldNumber)))
      visit(name.bytes, static_cast<int64_t>(size));
  }
}

}  // namespace

void Images::Update(const NodeState& node, const Object* before, const Object* after) {
  if (ImagesOf(before) == ImagesOf(after)) return;
  ForEachName(ImagesOf(before), [&](std::string_view name, int64_t /*size*/) {
    Tally& sizes = sizes_[name];
    sizes.erase(&node);
    if (sizes.empty()) sizes_.erase(name);
  });
  ForEachName(ImagesOf(after),
              [&](std::string_view name, int64_t size) { sizes_[name].try_emplace(&node, size); });
}

}  // namespace muster
