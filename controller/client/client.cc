#include "controller/client/client.h"

#include <curl/curl.h>

#include <array>

#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

class HttpsClient final : public Client {
 public:
  explicit HttpsClient(const Endpoint& endpoint) : endpoint_(endpoint) {
    CURL* curl = curl_.get();
    const auto set_pem = [&](CURLoption option, std::string& pem) {
      curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
      if (!pem.empty()) curl_easy_setopt(curl, option, &blob);
    };
    if (!endpoint_.authority.empty()) {
      curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
      curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
    }
    set_pem(CURLOPT_CAINFO_BLOB, endpoint_.authority);
    set_pem(CURLOPT_SSLCERT_BLOB, endpoint_.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, endpoint_.key);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, endpoint_.skips_verification ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, endpoint_.skips_verification ? 0L : 2L);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https,http");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "muster");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error_.data());
    // No proxy can reach this machine's loopback, whatever the environment says.
    const std::string_view host = Cut(endpoint_.url, '/').second;
    if (host.starts_with("/127.") || host.starts_with("/[::1]") || host.starts_with("/localhost:"))
      curl_easy_setopt(curl, CURLOPT_PROXY, "");
  }

  absl::Status Exchange(const ClientRequest& request, const Receive& receive) override {
    CURL* curl = curl_.get();
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr,
                                                                        curl_slist_free_all);
    const auto add_header = [&](const std::string& line) {
      headers.reset(curl_slist_append(headers.release(), line.c_str()));
    };
    add_header("Accept: " + request.accept);
    if (!endpoint_.token.empty()) add_header("Authorization: Bearer " + endpoint_.token);
    if (request.body.empty()) {
      curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    } else {
      add_header("Content-Type: " + request.content_type);
      curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                       static_cast<curl_off_t>(request.body.size()));
      curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(curl, CURLOPT_URL, (endpoint_.url + request.target).c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());

    std::function<void(std::string_view)> pass_on = [&](std::string_view part) {
      long status = 0;  // NOLINT(google-runtime-int): libcurl's type.
      curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
      receive(static_cast<int>(status), part);
    };
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &pass_on);
    curl_easy_setopt(
        curl, CURLOPT_WRITEFUNCTION, +[](char* data, size_t, size_t size, void* target) {
          (*static_cast<decltype(pass_on)*>(target))({data, size});
          return size;
        });
    if (curl_easy_perform(curl) != CURLE_OK)
      return absl::UnavailableError(
          fmt::format("cannot talk to {}: {}", endpoint_.url, error_.data()));
    pass_on({});  // A reply without a body has a status too.
    return absl::OkStatus();
  }

 private:
  Endpoint endpoint_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

absl::Status Client::Stream(const ClientRequest& request,
                            const std::function<void(std::string_view)>& receive) {
  int code = 0;
  std::string refusal;
  RETURN_IF_ERROR(Exchange(request, [&](int status, std::string_view part) {
    code = status;
    status / 100 == 2 ? receive(part) : void(refusal += part);
  }));
  if (code / 100 == 2) return absl::OkStatus();
  std::string message = ParseJson(refusal).value_or(Json())["message"].text();
  if (message.empty())
    message = fmt::format("the server answered {} to {} {}", code, request.method, request.target);
  return code == 404 ? absl::NotFoundError(message) : absl::FailedPreconditionError(message);
}

absl::StatusOr<std::string> Client::Text(const ClientRequest& request) {
  std::string body;
  RETURN_IF_ERROR(Stream(request, [&](std::string_view part) { body += part; }));
  return body;
}

absl::StatusOr<Json> Client::Call(const ClientRequest& request) {
  ASSIGN_OR_RETURN(const std::string body, Text(request));
  absl::StatusOr<Json> json = ParseJson(body);
  return json.ok() ? json
                   : Failure("the server's reply is unreadable: {}", MessageOf(json.status()));
}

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
