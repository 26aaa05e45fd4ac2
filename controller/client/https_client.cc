#include <array>

#include "controller/client/client.h"
#include "controller/client/login.h"
#include "controller/client/loopback.h"
#include "store/base/text.h"
#include "store/net/curl.h"

namespace muster {
namespace {

class HttpsClient final : public Client {
 public:
  explicit HttpsClient(const Endpoint& endpoint) : endpoint_(endpoint), root_(endpoint.url) {
    SetCurlAuthority(curl_.get(), endpoint_.authority);
    Set(CURLOPT_SSL_VERIFYPEER, endpoint_.skips_verification ? 0L : 1L);
    Set(CURLOPT_SSL_VERIFYHOST, endpoint_.skips_verification ? 0L : 2L);
    Set(CURLOPT_PROTOCOLS_STR, "https,http");
    // One request at a time gains nothing from HTTP/2, in which curl 7.88 can pause for a second.
    Set(CURLOPT_HTTP_VERSION, int64_t{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_CONNECTTIMEOUT, 30L);
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_TCP_KEEPIDLE, 30L);
    Set(CURLOPT_TCP_KEEPINTVL, 5L);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_USERAGENT, "muster");
    Set(CURLOPT_ERRORBUFFER, error_.data());
    if (endpoint_.is_peer) {
      Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
      Set(CURLOPT_LOW_SPEED_TIME, 10L);
      Set(CURLOPT_CONNECTTIMEOUT, 3L);
    }
    Route();
  }

  absl::Status Exchange(const ClientRequest& request, const Receive& receive) override {
    LoginCache* logins = endpoint_.logins.get();
    if (logins == nullptr) return Send(request, {}, receive);
    ASSIGN_OR_RETURN(const LoginPtr login, logins->Get(request.stop));
    std::optional<bool> is_stale;
    RETURN_IF_ERROR(Send(request, *login, [&](int status, std::string_view part) {
      if (!is_stale) is_stale = status == 401 && logins->Reject(login);
      if (!*is_stale) receive(status, part);
    }));
    if (is_stale != true) return absl::OkStatus();
    ASSIGN_OR_RETURN(const LoginPtr renewed, logins->Get(request.stop));
    return Send(request, *renewed, receive);
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void Route() {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    curl_url_set(url.get(), CURLUPART_URL, endpoint_.url.c_str(), 0);
    const auto part = [&](CURLUPart which) {
      char* text = nullptr;
      curl_url_get(url.get(), which, &text, CURLU_DEFAULT_PORT);
      const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
      return std::string(text != nullptr ? text : "");
    };
    const std::string host = part(CURLUPART_HOST);
    if (std::string proxy = endpoint_.proxy_url; !proxy.empty()) {
      // To Go, socks5 means that the proxy resolves names.
      if (proxy.starts_with("socks5:")) proxy = Concat("socks5h:", Cut(proxy, ':').second);
      Set(CURLOPT_PROXY, proxy.c_str());
      Set(CURLOPT_NOPROXY, "");
    } else if (endpoint_.is_peer || IsLoopbackUrl(endpoint_.url)) {
      Set(CURLOPT_PROXY, "");
    }
    // libcurl checks the name in the URL, but can be told to dial another.
    if (endpoint_.server_name.empty() || host.empty()) return;
    address_ = Concat(host, ":", part(CURLUPART_PORT));
    dial_.Add("::" + address_);
    Set(CURLOPT_CONNECT_TO, dial_.get());
    const std::string& name = endpoint_.server_name;
    curl_url_set(url.get(), CURLUPART_HOST,
                 (Has(name, ":") ? Concat("[", name, "]") : name).c_str(), 0);
    root_ = part(CURLUPART_URL);
    if (root_.ends_with('/')) root_.pop_back();
  }

  absl::Status Send(const ClientRequest& request, const Login& login, const Receive& receive) {
    CurlLines headers;
    headers.Add("Accept: " + request.accept);
    if (!address_.empty()) headers.Add("Host: " + address_);
    for (const std::string& line : endpoint_.impersonation) headers.Add(line);
    if (const std::string& token = login.token.empty() ? endpoint_.token : login.token;
        !token.empty())
      headers.Add("Authorization: Bearer " + token);
    SetCurlPem(curl_.get(), CURLOPT_SSLCERT_BLOB,
               login.key.empty() ? endpoint_.certificate : login.certificate);
    SetCurlPem(curl_.get(), CURLOPT_SSLKEY_BLOB, login.key.empty() ? endpoint_.key : login.key);
    if (request.body.empty()) {
      Set(CURLOPT_HTTPGET, 1L);
    } else {
      headers.Add("Content-Type: " + request.content_type);
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      Set(CURLOPT_POSTFIELDS, request.body.data());
    }
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    Set(CURLOPT_URL, (root_ + request.target).c_str());
    Set(CURLOPT_HTTPHEADER, headers.get());
    Set(CURLOPT_TIMEOUT, request.timeout.count());

    Set(CURLOPT_NOPROGRESS, request.stop.stop_possible() ? 0L : 1L);
    Set(CURLOPT_XFERINFODATA, &request.stop);
    Set(
        CURLOPT_XFERINFOFUNCTION, +[](void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
        });
    std::function<void(std::string_view)> pass_on = [&](std::string_view part) {
      long status = 0;  // NOLINT(google-runtime-int): libcurl's type.
      curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
      receive(static_cast<int>(status), part);
    };
    Set(CURLOPT_WRITEDATA, &pass_on);
    Set(
        CURLOPT_WRITEFUNCTION, +[](char* data, size_t, size_t size, void* target) {
          (*static_cast<decltype(pass_on)*>(target))({data, size});
          return size;
        });
    if (const CURLcode code = curl_easy_perform(curl_.get()); code != CURLE_OK)
      return absl::UnavailableError(
          fmt::format("cannot talk to {}: {}", endpoint_.url,
                      error_[0] != 0 ? error_.data() : curl_easy_strerror(code)));
    pass_on({});  // A reply without a body has a status too.
    return absl::OkStatus();
  }

  const Endpoint endpoint_;
  std::string root_;     // The URL that libcurl is given.
  std::string address_;  // The real host and port, if `root_` has another name.
  CurlLines dial_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  CurlHandle curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

std::unique_ptr<Client> MakeHttpsClient(const Endpoint& endpoint) {
  return std::make_unique<HttpsClient>(endpoint);
}

std::string UrlEscape(std::string_view text) {
  if (text.empty()) return "";  // For which libcurl would look for the end itself.
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace muster
