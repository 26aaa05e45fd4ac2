// What every user of libcurl needs.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

namespace muster {

using CurlHandle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

class CurlLines {
 public:
  void Add(const std::string& line) {
    list_.reset(curl_slist_append(list_.release(), line.c_str()));
  }
  curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, curl_slist_free_all};
};

// An empty `pem` unsets the option.
inline void SetCurlPem(CURL* curl, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  curl_easy_setopt(curl, option, pem.empty() ? nullptr : &blob);
}

// Trusts `pem` alone, or if that is empty, the system's authorities.
inline void SetCurlAuthority(CURL* curl, std::string pem) {
  if (pem.empty()) return;
  curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  SetCurlPem(curl, CURLOPT_CAINFO_BLOB, std::move(pem));
}

}  // namespace muster
