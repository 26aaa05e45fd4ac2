#include "store/access/access.h"

#include "store/codec/from_json.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/event.h"
#include "support.h"

namespace muster {
namespace {

std::string EncodedPod(std::string_view volumes, std::string_view status) {
  const Json pod =
      Yaml(Concat("{metadata: {name: p, namespace: home}, spec: {nodeName: a, volumes: [", volumes,
                  "]}, status: {", status, "}}"));
  return FromTree(TypeOf<corev1::Pod>(), pod).value().bytes;
}

TEST(KubeletAccessTest, OnlyARealReferenceGivesASecret) {
  const std::string pod = EncodedPod(
      "{name: real, secret: {secretName: own}}, "
      "{name: other, ephemeral: {volumeClaimTemplate: {metadata: {labels: {secret: label}, "
      "managedFields: [{fieldsV1: {secret: {name: key, namespace: away}}}]}}}}",
      "");
  Event event{.type = EventType::kAdded};
  event.object =
      std::make_shared<const Object>(Key{"pods", "home", "p"}.ToString(), pod, Revision{1});
  State state;
  state.Apply(event);
  const auto may_read = [&](std::string_view namespace_name, std::string_view name) {
    return KubeletMay(
        state, "a",
        {.verb = "get", .resource = "secrets", .namespace_name = namespace_name, .name = name});
  };
  EXPECT_TRUE(may_read("home", "own"));
  EXPECT_FALSE(may_read("home", "label"));
  EXPECT_FALSE(may_read("away", "key"));
}

TEST(KubeletAccessTest, AKubeletCannotGiveItsPodAClaim) {
  const auto may_write = [](std::string_view status) {
    return RestrictKubelet("a", {.resource = "pods", .subresource = "status", .name = "p"},
                           EncodedPod("", ""), EncodedPod("", status))
        .ok();
  };
  EXPECT_TRUE(may_write("phase: Running"));
  EXPECT_FALSE(may_write("resourceClaimStatuses: [{name: gpu, resourceClaimName: theirs}]"));
  EXPECT_FALSE(may_write("extendedResourceClaimStatus: {resourceClaimName: theirs}"));
}

}  // namespace
}  // namespace muster
