#include "apiserver/rest/connect.h"

#include "store/base/text.h"

namespace muster {
namespace {

Json OptionsOf(const PassageCall& call) {
  const Passage& passage = *call.target.passage;
  Json options = Json::Object({{"apiVersion", "v1"}, {"kind", passage.kind}});
  if (passage.is_proxy()) {
    options.Slot("path") = "/" + Join(call.target.path, "/");
    return options;
  }
  for (const char* flag : {"stdin", "stdout", "stderr", "tty"}) {
    if (call.url.Flag(flag)) options.Slot(flag) = true;
  }
  for (const auto& [name, value] : call.url.query()) {
    if (name == "container" && options["container"].is_null()) options.Slot(name) = value;
    if (name == "command") options.Slot(name).mutable_items().emplace_back(value);
    if (name != "ports") continue;
    for (const std::string_view port : Split(value, ','))
      options.Slot(name).mutable_items().emplace_back(ParseInteger<int32_t>(port).value_or(0));
  }
  return options;
}

}  // namespace

Request ConnectRequest(const PassageCall& call) {
  static const auto kSubresources = [] {
    std::array<Subresource, kPassages.size()> all;
    std::ranges::transform(kPassages, all.begin(),
                           [](const Passage& each) { return Subresource{each.subresource}; });
    return all;
  }();
  const Passage& passage = *call.target.passage;
  return {.verb = Verb::kConnect,
          .resource = FindResource(State(), "v1", passage.resource),
          .subresource = &kSubresources.at(&passage - kPassages.data()),
          .namespace_name = call.target.namespace_name,
          .name = call.target.name,
          .patch = OptionsOf(call),
          .actor = {call.http.user->name},
          .user = call.http.user};
}

}  // namespace muster
