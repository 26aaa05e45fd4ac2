#include "apiserver/openapi/openapi.h"

#include "apiserver/openapi/document.h"
#include "apiserver/openapi/gnostic.h"
#include "apiserver/rest/format.h"
#include "store/base/text.h"

namespace muster {
namespace {

using openapi::Dialect;
using openapi::RootOf;

constexpr std::string_view kV3Root = "/openapi/v3";
constexpr std::string_view kGnosticType =
    "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

// The addresses carry no hash, so no client keeps a document after a definition has changed.
Json Index(std::span<const ResourcePtr> resources) {
  Json index;
  for (const ResourcePtr& resource : resources) {
    const std::string root = RootOf(*resource);
    index.Slot("paths").Slot(root.substr(1)).Slot("serverRelativeURL") = Concat(kV3Root, root);
  }
  return index;
}

}  // namespace

std::optional<HttpResponse> OpenApi(const State& state, std::string_view path,
                                    std::string_view accept) {
  std::vector<ResourcePtr> resources = AllResources(state);
  std::erase_if(resources, [](const ResourcePtr& each) { return each->is_internal; });
  if (path == "/openapi/v2") {
    const Json document = openapi::Document(Dialect::kV2, resources);
    if (!Has(accept, "protobuf")) return JsonResponse(document);
    return HttpResponse{.content_type = kGnosticType, .body = openapi::ToGnostic(document)};
  }
  if (!ConsumePrefix(path, kV3Root)) return std::nullopt;
  if (path.empty() || path == "/") return JsonResponse(Index(resources));
  std::erase_if(resources, [&](const ResourcePtr& each) { return RootOf(*each) != path; });
  if (resources.empty()) return std::nullopt;
  return JsonResponse(openapi::Document(Dialect::kV3, resources));
}

}  // namespace muster
