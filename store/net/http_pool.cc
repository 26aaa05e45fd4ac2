#include "store/net/http_pool.h"

#include <absl/container/flat_hash_map.h>
#include <pthread.h>

#include <array>
#include <mutex>
#include <thread>

#include "store/base/text.h"
#include "store/net/curl.h"

namespace muster {
namespace {

class Transfer {
 public:
  Transfer(HttpPool::Request request, HttpPool::Done done)
      : request_(std::move(request)), done_(std::move(done)) {}

  CURL* Start() {
    curl_.reset(curl_easy_init());
    Set(CURLOPT_URL, request_.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, "https");
    Set(CURLOPT_PROXY, "");
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_PIPEWAIT, 1L);
    Set(CURLOPT_ERRORBUFFER, error_.data());
    Set(CURLOPT_TIMEOUT_MS, std::chrono::ceil<std::chrono::milliseconds>(request_.timeout).count());
    if (!request_.address.empty()) dial_.Add("::" + request_.address);
    Set(CURLOPT_CONNECT_TO, dial_.get());
    SetCurlAuthority(curl_.get(), std::move(request_.authority));
    SetCurlPem(curl_.get(), CURLOPT_SSLCERT_BLOB, std::move(request_.certificate));
    SetCurlPem(curl_.get(), CURLOPT_SSLKEY_BLOB, std::move(request_.key));
    Set(CURLOPT_SSL_VERIFYPEER, request_.skips_verification ? 0L : 1L);
    Set(CURLOPT_SSL_VERIFYHOST, request_.skips_verification ? 0L : 2L);
    SetMessage();
    SetCallbacks();
    return curl_.get();
  }

  void Finish(CURLcode code) {
    if (code != CURLE_OK) return Fail(error_[0] != 0 ? error_.data() : curl_easy_strerror(code));
    long status = 0;  // NOLINT(google-runtime-int): libcurl's type.
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    for (curl_header* each = nullptr;
         (each = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, each)) != nullptr;)
      response_.headers.emplace_back(Lower(each->name), each->value);
    done_(std::move(response_));
  }

  void Fail(const std::string& why) {
    done_(was_sent_ ? absl::AbortedError(why) : absl::UnavailableError(why));
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void SetMessage() {
    for (const auto& [name, value] : request_.headers) {
      if (value.find_first_of("\r\n") == std::string::npos) headers_.Add(Concat(name, ": ", value));
    }
    // A name without a value keeps libcurl from making one up.
    for (const char* name : {"accept", "content-type", "expect"}) {
      if (std::ranges::count(request_.headers, name, &HttpPool::Fields::value_type::first) == 0)
        headers_.Add(Concat(name, ":"));
    }
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    Set(CURLOPT_NOBODY, request_.method == "HEAD" ? 1L : 0L);
    if (request_.body.empty()) return;
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    Set(CURLOPT_POSTFIELDS, request_.body.data());
  }

  void SetCallbacks() {
    for (const CURLoption data : {CURLOPT_WRITEDATA, CURLOPT_PREREQDATA}) Set(data, this);
    Set(
        CURLOPT_WRITEFUNCTION, +[](char* data, size_t, size_t size, Transfer* self) {
          return self->response_.body.append(data, size).size() <= self->request_.most_bytes ? size
                                                                                             : 0;
        });
    // libcurl would send it again if a kept connection died, though it may have been acted on.
    Set(
        CURLOPT_PREREQFUNCTION, +[](Transfer* self, char*, char*, int, int) {
          return std::exchange(self->was_sent_, true) ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
        });
  }

  HttpPool::Request request_;
  HttpPool::Done done_;
  HttpPool::Response response_;
  bool was_sent_ = false;
  CurlLines headers_;
  CurlLines dial_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  CurlHandle curl_{nullptr, curl_easy_cleanup};
};

}  // namespace

// It costs nothing until its first request.
class HttpPool::Worker {
 public:
  void Add(std::unique_ptr<Transfer> transfer) {
    const std::scoped_lock lock(mutex_);
    if (multi_ == nullptr) {
      multi_.reset(curl_multi_init());
      thread_ = std::jthread(std::bind_front(&Worker::Run, this));
    }
    arrived_.push_back(std::move(transfer));
    if (arrived_.size() == 1) curl_multi_wakeup(multi_.get());
  }

  void Abandon() {
    const std::scoped_lock lock(mutex_);
    abandons_ = true;
    if (multi_ != nullptr) curl_multi_wakeup(multi_.get());
  }

 private:
  void Run(const std::stop_token& stop) {
    constexpr int kLongestWaitMillis = 60'000;
    pthread_setname_np(pthread_self(), "outbound");
    const std::stop_callback wake(stop, [&] { curl_multi_wakeup(multi_.get()); });
    while (true) {
      std::unique_lock lock(mutex_);
      std::vector<std::unique_ptr<Transfer>> arrived = std::exchange(arrived_, {});
      const bool abandons = std::exchange(abandons_, false);
      lock.unlock();
      if (abandons) FailAll();
      for (std::unique_ptr<Transfer>& transfer : arrived) {
        CURL* curl = transfer->Start();
        curl_multi_add_handle(multi_.get(), curl);
        running_[curl] = std::move(transfer);
      }
      if (stop.stop_requested()) return FailAll();
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
        const CURLcode code = message->data.result;
        Take(message->easy_handle)->Finish(code);
      }
      curl_multi_poll(multi_.get(), nullptr, 0, kLongestWaitMillis, nullptr);
    }
  }

  std::unique_ptr<Transfer> Take(CURL* curl) {
    curl_multi_remove_handle(multi_.get(), curl);
    return std::move(running_.extract(curl).mapped());
  }

  void FailAll() {
    while (!running_.empty()) Take(running_.begin()->first)->Fail("the request was abandoned");
  }

  std::mutex mutex_;  // Guards the next two, and the making of the last two.
  std::vector<std::unique_ptr<Transfer>> arrived_;
  bool abandons_ = false;
  absl::flat_hash_map<CURL*, std::unique_ptr<Transfer>> running_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
  std::jthread thread_;
};

HttpPool::HttpPool() : worker_(std::make_unique<Worker>()) {}
HttpPool::~HttpPool() = default;

void HttpPool::Send(Request request, Done done) {
  worker_->Add(std::make_unique<Transfer>(std::move(request), std::move(done)));
}

void HttpPool::Abandon() { worker_->Abandon(); }

}  // namespace muster
