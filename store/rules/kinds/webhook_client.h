// How the server calls a webhook, which two API groups spell alike.
#pragma once

#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/rules/path.h"
#include "store/value/entries.h"
#include "store/value/web_url.h"

namespace muster {

template <typename Config>
void DefaultWebhookClient(Config& config) {
  constexpr int32_t kHttps = 443;
  if (config.has_service() && !config.service().has_port())
    config.mutable_service()->set_port(kHttps);
}

template <typename Config>
void ValidateWebhookClient(const Config& config, const Path& at) {
  if (config.has_url() == config.has_service())
    return at.Required("exactly one of url or service is required");
  if (config.has_url()) {
    const WebUrl url = WebUrl::Parse(config.url()).value_or(WebUrl());
    if (url.scheme != "https" || url.host.empty() || !url.user.empty() || !url.query.empty() ||
        !url.fragment.empty())
      at["url"].Invalid(config.url(), "must be of the form https://host[:port][/path]");
    return;
  }
  at["service.name"].Present(config.service().name());
  at["service.namespace"].Present(config.service().namespace_());
  at["service.port"].Port(config.service().port());
  std::string_view path = config.service().path();
  if (path.ends_with('/')) path.remove_suffix(1);
  const auto is_plain = [](std::string_view segment) { return CheckDnsSubdomain(segment).empty(); };
  if (!path.empty() &&
      !(ConsumePrefix(path, "/") && std::ranges::all_of(Split(path, '/'), is_plain)))
    at["service.path"].Invalid(config.service().path(),
                               "must start with a '/', and each segment be a DNS subdomain");
}

inline void ValidateReviewVersions(const Repeated<std::string>& versions, const Path& at) {
  if (versions.empty()) return at.Required("must specify one of v1, v1beta1");
  ViewSet seen;
  at.Each(versions, [&](const std::string& each, const Path& here) {
    if (here.Matches(CheckServiceName, each) && !seen.insert(each).second)
      here.Invalid(each, "duplicate version");
  });
  if (!Contains(versions, "v1") && !Contains(versions, "v1beta1"))
    at.Invalid("must include at least one of v1, v1beta1");
}

}  // namespace muster
