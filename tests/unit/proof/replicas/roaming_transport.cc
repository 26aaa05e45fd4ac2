#include "proof/replicas/roaming_transport.h"

#include "proof/history.h"
#include "store/base/text.h"

namespace muster::proof {

RoamingTransport::RoamingTransport(const std::vector<Endpoint>& replicas,
                                   std::chrono::seconds patience, uint64_t seed)
    : patience_(patience), random_(seed) {
  clients_.reserve(replicas.size());
  for (const Endpoint& replica : replicas) clients_.push_back(MakeHttpsClient(replica));
}

bool RoamingTransport::Exchange(const ClientRequest& request, const Receive& receive) {
  constexpr int kTimeout = 504;
  const std::scoped_lock lock(mutex_);
  const bool is_watch = Has(request.target, "watch=true");
  if (has_failed_ || is_watch || random_.Below(4) == 0) current_ = random_.Below(clients_.size());

  std::stop_source hang_up;
  ClientRequest bounded = request;
  bounded.timeout = patience_;
  bounded.stop = hang_up.get_token();
  bool is_lost = false;
  const absl::Status outcome =
      clients_[current_]->Exchange(bounded, [&](int status, std::string_view part) {
        has_failed_ = status == kUnavailable;
        is_lost = status == kTimeout || (has_failed_ && request.method == "GET");
        if (is_lost || hang_up.stop_requested()) return;
        if (is_watch && status == kOk && !part.empty() &&
            std::exchange(last_watched_, current_).value_or(current_) != current_)
          ++moved_watches_;
        if (!receive(status, part)) hang_up.request_stop();
      });
  is_lost |= !outcome.ok() && !hang_up.stop_requested();
  has_failed_ |= is_lost;
  return !is_lost;
}

}  // namespace muster::proof
