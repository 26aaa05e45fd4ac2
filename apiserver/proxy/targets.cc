#include "apiserver/proxy/targets.h"

#include "store/base/text.h"
#include "store/value/web_url.h"

namespace muster {
namespace {

using Parameters = std::vector<std::string>;

std::string Segment(std::string_view text) { return "/" + PercentEncoded(text, "-._~:@=,+"); }

// As it was sent, but for bytes that may not be in a request line.
std::string QueryOf(const PassageCall& call) {
  return PercentEncoded(Cut(call.http.target, '?').second, "-._~:@=,+&%/?;!$'()*[]");
}

Parameters Named(const PassageCall& call, std::initializer_list<std::string_view> names) {
  const std::string query = QueryOf(call);
  Parameters parameters;
  for (const std::string_view parameter : Split(query, '&')) {
    if (IsOneOf(Cut(parameter, '=').first, names)) parameters.emplace_back(parameter);
  }
  return parameters;
}

absl::StatusOr<Parameters> LogParameters(const PassageCall& call) {
  for (const auto& [name, least] :
       {std::pair("tailLines", 0), {"limitBytes", 1}, {"sinceSeconds", 1}}) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> number, call.url.Integer(name));
    if (number && *number < least) return BadInput("{} must be at least {}", name, least);
  }
  if (call.url.Has("sinceSeconds") && call.url.Has("sinceTime"))
    return BadInput("at most one of sinceTime or sinceSeconds may be specified");
  return Named(call, {"follow", "previous", "timestamps", "sinceSeconds", "sinceTime", "tailLines",
                      "limitBytes"});
}

absl::StatusOr<Parameters> StreamParameters(const PassageCall& call) {
  Parameters parameters;
  for (const auto& [ours, theirs] :
       {std::pair("stdin", "input=1"), {"stdout", "output=1"}, {"stderr", "error=1"}}) {
    if (call.url.Flag(ours)) parameters.emplace_back(theirs);
  }
  if (parameters.empty()) return BadInput("you must specify at least 1 of stdin, stdout, stderr");
  if (call.url.Flag("tty")) parameters.emplace_back("tty=1");
  std::ranges::move(Named(call, {"command"}), std::back_inserter(parameters));
  return parameters;
}

Parameters PortParameters(const PassageCall& call) {
  Parameters parameters = Named(call, {"ports"});
  for (std::string& parameter : parameters) parameter = Concat("port=", Cut(parameter, '=').second);
  return parameters;
}

std::string WithQuery(std::string_view path, std::string_view query) {
  return Concat(path, query.empty() ? "" : "?", query);
}

}  // namespace

absl::StatusOr<std::string> KubeletTarget(const PassageCall& call, std::string_view container) {
  const Passage& passage = *call.target.passage;
  if (passage.is_session() && !WantsUpgrade(call.http)) return BadInput("Upgrade request required");
  const std::string pod = Segment(call.target.namespace_name) + Segment(call.target.name);
  if (passage.subresource == "portforward")
    return WithQuery("/portForward" + pod, Join(PortParameters(call), "&"));
  const bool is_log = passage.subresource == "log";
  ASSIGN_OR_RETURN(const Parameters parameters,
                   is_log ? LogParameters(call) : StreamParameters(call));
  return WithQuery(
      Concat("/", is_log ? "containerLogs" : passage.subresource, pod, Segment(container)),
      Join(parameters, "&"));
}

std::string ProxyTarget(const PassageCall& call) {
  std::string path;
  for (const std::string& segment : call.target.path) path += Segment(segment);
  if (path.empty() || Cut(call.http.target, '?').first.ends_with('/')) path += '/';
  return WithQuery(path, QueryOf(call));
}

std::string ProxyPrefix(const PassageTarget& target) {
  return Concat("/api/v1",
                target.namespace_name.empty() ? "" : "/namespaces" + Segment(target.namespace_name),
                Segment(target.passage->resource), Segment(target.name), "/proxy");
}

}  // namespace muster
