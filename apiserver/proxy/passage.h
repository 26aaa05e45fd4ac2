// The subresources whose requests pass through to a kubelet or a pod.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/net/http.h"
#include "apiserver/rest/url.h"
#include "store/state/state.h"

namespace muster {

// All of them are in the core group.
struct Passage {
  bool is_namespaced() const { return resource != "nodes"; }
  bool is_proxy() const { return subresource == "proxy"; }
  bool is_session() const { return !is_proxy() && subresource != "log"; }

  std::string_view resource;
  std::string_view subresource;
  // As discovery gives them.
  std::string_view kind;
  std::string_view verbs;
};

inline constexpr auto kPassages = std::to_array<Passage>({
    {"nodes", "proxy", "NodeProxyOptions", "create,delete,get,patch,update"},
    {"pods", "attach", "PodAttachOptions", "create,get"},
    {"pods", "exec", "PodExecOptions", "create,get"},
    {"pods", "log", "Pod", "get"},
    {"pods", "portforward", "PodPortForwardOptions", "create,get"},
    {"pods", "proxy", "PodProxyOptions", "create,delete,get,patch,update"},
    {"services", "proxy", "ServiceProxyOptions", "create,delete,get,patch,update"},
});

struct PassageTarget {
  // Returns nothing if the path names no passage.
  static std::optional<PassageTarget> Parse(const Url& url);

  const Passage* passage = nullptr;
  std::string namespace_name;
  std::string name;               // For a proxy, [[SCHEME:]NAME:PORT] may stand for NAME.
  std::vector<std::string> path;  // What follows "proxy".
};

struct PassageCall {
  HttpRequest http;
  Url url;
  PassageTarget target;
};

// Whether the request asks to leave HTTP for another protocol.
bool WantsUpgrade(const HttpRequest& request);

// Fails with 405 or 403.
absl::Status AuthorizePassage(const State& state, const PassageCall& call);

}  // namespace muster
