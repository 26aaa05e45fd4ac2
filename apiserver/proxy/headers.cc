#include "apiserver/proxy/headers.h"

#include "apiserver/proxy/targets.h"
#include "store/base/text.h"

namespace muster {
namespace {

bool IsAboutConnection(std::string_view name) {
  return name.starts_with("proxy-") ||
         IsOneOf(name, {"connection", "content-length", "expect", "host", "keep-alive", "te",
                        "trailer", "transfer-encoding", "upgrade"});
}

bool IsAboutCaller(std::string_view name) {
  return name == "authorization" || name.starts_with("impersonate-") ||
         name.starts_with("x-remote-");
}

// Browsers cannot set a WebSocket's headers, so they offer their token as a subprotocol.
std::string WithoutToken(std::string_view protocols) {
  std::vector<std::string_view> kept;
  for (const std::string_view each : Split(protocols, ',')) {
    if (!Has(each, "bearer.authorization.k8s.io")) kept.push_back(Trim(each));
  }
  return Join(kept, ", ");
}

}  // namespace

std::string OnwardRequest(const HttpRequest& http, const Destination& destination,
                          const Headers& about_caller) {
  std::string request = Concat(http.method, " ", destination.target, " HTTP/1.1\r\n");
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) request += Concat(name, ": ", value, "\r\n");
  };
  add("host", destination.Authority());
  for (const auto& [name, value] : about_caller) add(name, value);
  for (const auto& [name, value] : http.headers) {
    if (!IsAboutConnection(name) && !IsAboutCaller(name))
      add(name, name == "sec-websocket-protocol" ? WithoutToken(value) : value);
  }
  add("connection", WantsUpgrade(http) ? "Upgrade" : "close");
  if (WantsUpgrade(http)) add("upgrade", http.Header("upgrade"));
  if (!http.body.empty() || IsOneOf(http.method, {"POST", "PUT", "PATCH"}))
    add("content-length", std::to_string(http.body.size()));
  return Concat(request, "\r\n", http.body);
}

std::string OnwardRequest(const PassageCall& call, const Destination& destination) {
  // The right to read a log must not open a tunnel, nor need the kubelet meet the caller's Accept.
  return call.target.passage->subresource == "log"
             ? OnwardRequest({.method = call.http.method}, destination, {})
             : OnwardRequest(call.http, destination, {});
}

void AdaptHeaders(HttpResponse& response) {
  std::erase_if(response.headers, [&](const auto& header) {
    const std::string& name = header.first;
    if (response.status == 101 && IsOneOf(name, {"connection", "upgrade"})) return false;
    // Which pages may call this server is not for a pod to say.
    return IsAboutConnection(name) || name.starts_with("access-control-");
  });
}

void AdaptHeaders(const PassageTarget& target, HttpResponse& response) {
  AdaptHeaders(response);
  if (!target.passage->is_proxy()) return;
  for (auto& [name, value] : response.headers) {
    if (name == "location" && value.starts_with('/') && !value.starts_with("//"))
      value.insert(0, ProxyPrefix(target));
  }
}

}  // namespace muster
