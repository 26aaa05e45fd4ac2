#include "cmd/server/kubelet_polling.h"

#include <condition_variable>

#include "controller/metering/scraper.h"
#include "store/base/text.h"

namespace muster {
namespace {

constexpr Duration kLongestWait = std::chrono::seconds(10);
constexpr size_t kLongestReport = size_t{4} << 20;

// An answer may outlast the wait for it, so its callbacks share this object. Thread-safe.
class Fetcher : public std::enable_shared_from_this<Fetcher> {
 public:
  absl::StatusOr<std::string> Fetch(ApiServer& api, const std::string& node,
                                    const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    // So a kubelet that hangs holds one connection, and not one more each round.
    if (!unanswered_.insert(node).second) return Failure("it has not answered the last request");
    const auto text = std::make_shared<absl::StatusOr<std::string>>(std::string());
    const auto receive = [text](int status, std::string_view part) {
      if (!text->ok()) return;
      if (status != 200) {
        *text = Failure("status {}: {}", status, Quoted(part));
      } else if ((*text)->append(part).size() > kLongestReport) {
        *text = Failure("its report is too long");
      }
    };
    api.Begin({.method = "GET",
               .target = Concat("/api/v1/nodes/", node, "/proxy/metrics/resource"),
               .user = user_},
              receive, [self = shared_from_this(), node] { self->MarkAnswered(node); });
    if (!answered_.wait_for(lock, stop, kLongestWait, [&] { return !unanswered_.contains(node); }))
      return Failure("it did not answer in time");
    return std::move(*text);
  }

 private:
  void MarkAnswered(const std::string& node) {
    const std::scoped_lock lock(mutex_);
    unanswered_.erase(node);
    answered_.notify_all();
  }

  const std::shared_ptr<const User> user_ =
      std::make_shared<User>(User{"system:muster:metrics", {std::string(kMastersGroup)}});
  std::mutex mutex_;
  std::condition_variable_any answered_;
  StringSet unanswered_;
};

}  // namespace

std::jthread PollKubelets(const Store& store, ApiServer& api, KubeletMeter& meter,
                          Duration period) {
  return std::jthread([&store, &api, &meter, period](const std::stop_token& stop) {
    const auto fetcher = std::make_shared<Fetcher>();
    const auto fetch = [&](std::string_view node) {
      return fetcher->Fetch(api, std::string(node), stop);
    };
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (!stop.stop_requested()) {
      const auto next = std::chrono::steady_clock::now() + period;
      ScrapeKubelets(store.Snapshot(), fetch, meter, stop);
      wake.wait_until(lock, stop, next, [] { return false; });
    }
  });
}

}  // namespace muster
