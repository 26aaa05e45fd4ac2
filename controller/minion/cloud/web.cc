#include "controller/minion/cloud/web.h"

#include <curl/curl.h>

#include "controller/client/client.h"
#include "controller/client/loopback.h"
#include "controller/minion/cloud/cloud.h"
#include "store/net/curl.h"

namespace muster {
namespace {

constexpr size_t kMaxReplyBytes = 256 * kMebibyte;

size_t TakeBody(char* data, size_t /*unit*/, size_t size, void* reply) {
  std::string& body = static_cast<WebReply*>(reply)->body;
  return body.append(data, size).size() <= kMaxReplyBytes ? size : 0;
}

size_t TakeHeader(char* data, size_t /*unit*/, size_t size, void* reply) {
  const auto [name, value] = Cut({data, size}, ':');
  static_cast<WebReply*>(reply)->headers[Lower(name)] = Trim(value);
  return size;
}

int ShouldGiveUp(void* patience, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                 curl_off_t /*sent*/) {
  return static_cast<const Patience*>(patience)->IsSpent() ? 1 : 0;
}

absl::Status FailureOf(CURLcode code, std::string_view url) {
  const std::string what = Concat(
      OriginOf(url), ": ",
      code == CURLE_ABORTED_BY_CALLBACK ? "it did not answer in time" : curl_easy_strerror(code));
  const bool is_setting = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
                          code == CURLE_PEER_FAILED_VERIFICATION ||
                          code == CURLE_SSL_CACERT_BADFILE;
  return is_setting ? Failure("cannot use {}", what) : Outage("cannot reach {}", what);
}

}  // namespace

Web::Web(std::string authority_file)
    : authority_file_(std::move(authority_file)), curl_(curl_easy_init(), curl_easy_cleanup) {}

absl::StatusOr<WebReply> Web::Exchange(const WebRequest& request, const Patience& patience) {
  if (!request.url.starts_with("https://") && !request.url.starts_with("http://"))
    return Failure("the address {} must start with https:// or http://", OriginOf(request.url));
  CurlLines headers;
  for (const std::string& line : request.headers) {
    if (line.find_first_of("\r\n") != std::string::npos)
      return Failure("the value for {} holds a line break", Cut(line, ':').first);
    headers.Add(line);
  }
  WebReply reply;
  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
  if (!request.body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  if (!request.signature.scope.empty()) {
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, request.signature.scope.c_str());
    curl_easy_setopt(curl, CURLOPT_USERNAME, request.signature.key.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, request.signature.secret.c_str());
  }
  if (!authority_file_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, authority_file_.c_str());
  if (request.avoids_proxy || IsLoopbackUrl(request.url)) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "muster");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 60L);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ShouldGiveUp);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &patience);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, TakeBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, TakeHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &reply);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
    return FailureOf(code, request.url);
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type.
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  reply.status = static_cast<int>(status);
  return reply;
}

std::string Form(std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
  std::string form;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) form += Concat(form.empty() ? "" : "&", name, "=", UrlEscape(value));
  }
  return form;
}

std::string OriginOf(std::string_view url) {
  const size_t host_at = Has(url, "://") ? url.find("://") + 3 : 0;
  const std::string_view authority = Cut(url.substr(host_at), '/').first;
  return Concat(url.substr(0, host_at), authority.substr(authority.rfind('@') + 1));
}

std::string WithoutEndSlash(std::string url) { return url.erase(url.find_last_not_of('/') + 1); }

}  // namespace muster
