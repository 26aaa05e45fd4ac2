#include "controller/nodes/prober.h"

#include <curl/curl.h>
#include <netdb.h>
#include <pthread.h>

#include <array>
#include <span>

#include "controller/nodes/probes.h"
#include "store/base/text.h"
#include "store/engine/store.h"

namespace muster {
namespace {

constexpr Duration kRoundPeriod = std::chrono::seconds(10);
constexpr size_t kProbesAtOnce = 128;

using Transfer = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

curl_socket_t OpenIfAllowed(void* access, curlsocktype /*purpose*/, curl_sockaddr* peer) {
  std::array<char, NI_MAXHOST> ip{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(&peer->addr, peer->addrlen, ip.data(), ip.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0 ||
      !static_cast<ProbeAccess*>(access)->may_dial(ip.data(),
                                                   ParseInteger<uint16_t>(port.data()).value_or(0)))
    return CURL_SOCKET_BAD;
  return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

Transfer NewTransfer(const std::string& url, ProbeAccess& access) {
  Transfer transfer(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = transfer.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, OpenIfAllowed);
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, &access);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 3L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "muster");
  // A kubelet that has not joined signs its own certificate, and a probe tells it no secret.
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
  curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
  curl_blob certificate{access.certificate.data(), access.certificate.size(), CURL_BLOB_COPY};
  curl_blob key{access.key.data(), access.key.size(), CURL_BLOB_COPY};
  curl_easy_setopt(curl, CURLOPT_SSLCERT_BLOB, &certificate);
  curl_easy_setopt(curl, CURLOPT_SSLKEY_BLOB, &key);
  curl_easy_setopt(
      curl, CURLOPT_WRITEFUNCTION, +[](char*, size_t, size_t size, void*) { return size; });
  return transfer;
}

absl::Status ResultOf(const CURLMsg& end) {
  if (end.data.result != CURLE_OK) return Failure("{}", curl_easy_strerror(end.data.result));
  long status = 0;  // NOLINT(google-runtime-int): libcurl's type.
  curl_easy_getinfo(end.easy_handle, CURLINFO_RESPONSE_CODE, &status);
  return status == 200 ? absl::OkStatus() : Failure("it answers {}", status);
}

// Sends the probes all at once, and returns their results in the same order.
std::vector<absl::Status> Send(std::span<const Probe> probes, ProbeAccess& access,
                               const std::stop_token& stop) {
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> all(curl_multi_init(),
                                                                  curl_multi_cleanup);
  const std::stop_callback wake(stop, [&] { curl_multi_wakeup(all.get()); });
  std::vector<Transfer> transfers;
  for (const Probe& probe : probes) {
    transfers.push_back(NewTransfer(probe.url, access));
    curl_multi_add_handle(all.get(), transfers.back().get());
  }
  int left = 0;
  while (curl_multi_perform(all.get(), &left) == CURLM_OK && left > 0 && !stop.stop_requested())
    curl_multi_poll(all.get(), nullptr, 0, 1000, nullptr);

  std::vector<absl::Status> results(probes.size(), Failure("the probe did not finish"));
  while (const CURLMsg* end = curl_multi_info_read(all.get(), &left)) {
    const auto transfer = std::ranges::find(transfers, end->easy_handle, &Transfer::get);
    results[transfer - transfers.begin()] = ResultOf(*end);
  }
  for (const Transfer& transfer : transfers) curl_multi_remove_handle(all.get(), transfer.get());
  return results;
}

void RunRound(Store& store, ProbeJudge& judge, const std::function<ProbeAccess()>& get_access,
              const std::stop_token& stop) {
  const std::vector<Probe> probes = judge.StartRound(store.Snapshot());
  if (probes.empty()) return;
  ProbeAccess access = get_access();
  for (size_t first = 0; first < probes.size(); first += kProbesAtOnce) {
    const auto batch =
        std::span(probes).subspan(first, std::min(kProbesAtOnce, probes.size() - first));
    const std::vector<absl::Status> results = Send(batch, access, stop);
    if (stop.stop_requested()) return;
    const State state = store.Snapshot();
    std::vector<Request> writes;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (auto write = judge.Judge(batch[i], results[i], state, store.Now().wall))
        writes.push_back(*std::move(write));
    }
    // What loses a race is written in the next round.
    if (!writes.empty()) store.WriteAll(std::move(writes));
  }
}

}  // namespace

std::jthread StartProbing(Store& store, std::function<ProbeAccess()> get_access) {
  return std::jthread([&store, get_access = std::move(get_access)](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "prober");
    ProbeJudge judge;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any idle;
    do {
      RunRound(store, judge, get_access, stop);
    } while (!idle.wait_for(lock, stop, kRoundPeriod, [&] { return stop.stop_requested(); }));
  });
}

}  // namespace muster
