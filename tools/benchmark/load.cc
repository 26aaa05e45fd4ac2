// muster-load KUBECONFIG REQUESTS IN_FLIGHT UNTIL
//
// Sends the requests of a file, IN_FLIGHT at a time over four connections, and prints how long
// that took as JSON. Each line is a method, a path, a content type and a body, between tabs.
// UNTIL is `answered`; or `bound`, to watch until each pod that the file creates is bound; or
// `decided`, for which unschedulable will do too. With those two the time runs to the last binding.
// The pods of a Deployment count too. With `gone`, it runs until the last request's path is.
#include <poll.h>

#include <array>
#include <chrono>
#include <deque>
#include <span>
#include <stdexcept>
#include <thread>

#include "connection.h"
#include "store/base/files.h"
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster::benchmark {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kConnections = 4;
constexpr int kPatienceMillis = 120'000;

// Returns the first string that has this key. The search is literal, to leave the cores to the
// server, and sound for the names that the workloads use.
std::string_view StringAfter(std::string_view json, std::string_view quoted_key) {
  const auto* at = static_cast<const char*>(
      memmem(json.data(), json.size(), quoted_key.data(), quoted_key.size()));
  return at == nullptr ? std::string_view() : Cut({at + quoted_key.size(), json.end()}, '"').first;
}

// Takes the first line off `requests`.
void TakeRequest(std::string_view& requests, Exchange& exchange) {
  std::tie(exchange.body, requests) = Cut(requests, '\n');
  for (std::string_view* field : {&exchange.method, &exchange.path, &exchange.content_type})
    std::tie(*field, exchange.body) = Cut(exchange.body, '\t');
}

// Follows the pods that `requests` creates, and starts again from where it was if the server ends
// the watch.
class PodWatch {
 public:
  PodWatch(Connection& connection, std::string_view requests) : connection_(connection) {
    for (Exchange request; !requests.empty();) {
      TakeRequest(requests, request);
      if (request.method == "POST" && request.path.ends_with("/pods"))
        fates_.emplace(StringAfter(request.body, R"("name":")"), Fate::kWaiting);
      if (request.method == "POST" && request.path.ends_with("/deployments"))
        unnamed_ += ParseJson(request.body).value()["spec"]["replicas"].integer();
    }
    // An empty list tells the present version, so the pods of the setup are not sent again.
    exchange_.method = "GET";
    exchange_.path = "/api/v1/namespaces/kube-public/pods";
    exchange_.on_data = [this](const Exchange&, std::string_view data) {
      if (path_.empty()) {
        unfinished_ += data;
      } else {
        OnData(data);
      }
    };
    exchange_.on_end = [this](const Exchange&) {
      if (path_.empty()) version_ = StringAfter(unfinished_, R"("resourceVersion":")");
      Open();
    };
    connection_.Start(exchange_);
  }

  bool is_open() const { return !path_.empty() && exchange_.status == 200; }
  size_t pods() const { return fates_.size() + unnamed_; }
  size_t bound() const { return bound_; }
  size_t decided() const { return decided_; }
  Clock::time_point last_binding() const { return last_binding_; }

 private:
  enum class Fate : uint8_t { kWaiting, kUnschedulable, kBound };

  void Open() {
    unfinished_.clear();
    path_ = "/api/v1/pods?watch=true&resourceVersion=" + version_;
    exchange_.path = path_;
    connection_.Start(exchange_);
  }

  void OnData(std::string_view data) {
    for (size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
      OnEvent(unfinished_.empty() ? data.substr(0, end) : unfinished_.append(data, 0, end));
      unfinished_.clear();
      data.remove_prefix(end + 1);
    }
    unfinished_ += data;
  }

  void OnEvent(std::string_view event) {
    version_ = event.starts_with(R"({"type":"ERROR")")
                   ? "0"
                   : StringAfter(event, R"("resourceVersion":")");
    const std::string_view name = StringAfter(event, R"("name":")");
    if (unnamed_ > 0 && !name.empty() && fates_.try_emplace(name, Fate::kWaiting).second)
      --unnamed_;
    const auto pod = fates_.find(name);
    if (pod == fates_.end() || pod->second == Fate::kBound) return;
    const bool is_bound = !StringAfter(event, R"("nodeName":")").empty();
    if (!is_bound && StringAfter(event, R"("reason":")") != "Unschedulable") return;
    if (pod->second == Fate::kWaiting) ++decided_;
    pod->second = is_bound ? Fate::kBound : Fate::kUnschedulable;
    if (!is_bound) return;
    ++bound_;
    last_binding_ = Clock::now();
  }

  Connection& connection_;
  Exchange exchange_;
  std::string path_;
  std::string version_;
  std::string unfinished_;
  StringMap<Fate> fates_;
  size_t unnamed_ = 0;  // Pods that controllers are yet to create.
  size_t bound_ = 0;
  size_t decided_ = 0;
  Clock::time_point last_binding_;
};

class Load {
 public:
  Load(const Endpoint& endpoint, std::string_view requests) : requests_(requests) {
    for (int i = 0; i < kConnections; ++i) connections_.emplace_back(endpoint);
  }

  void Run(size_t in_flight, std::string_view until) {
    std::optional<PodWatch> watch;
    if (IsOneOf(until, {"bound", "decided"})) watch.emplace(connections_[0], requests_);
    while (watch && !watch->is_open()) Turn();

    const Clock::time_point start = Clock::now();
    std::vector<Exchange> exchanges(in_flight);
    for (size_t i = 0; i < in_flight; ++i) {
      Connection& connection = connections_[i % kConnections];
      exchanges[i].on_data = [this](const Exchange& exchange, std::string_view data) {
        if (exchange.status >= 300) refusal_ = data;
      };
      exchanges[i].on_end = [this, &connection](Exchange& exchange) {
        if (exchange.status / 100 != 2 && refusal_.empty()) refusal_ = "no answer";
        ++answered_;
        StartNext(connection, exchange);
      };
      StartNext(connection, exchanges[i]);
    }
    const auto finished = until == "bound" ? &PodWatch::bound : &PodWatch::decided;
    while (answered_ < started_ || (watch && (*watch.*finished)() < watch->pods())) Turn();
    if (until == "gone") AwaitAbsence(exchanges.front().path);
    const std::chrono::duration<double> elapsed =
        (watch && watch->bound() > 0 ? watch->last_binding() : Clock::now()) - start;
    fmt::print("{{\"seconds\": {}, \"requests\": {}, \"bound\": {}}}\n", elapsed.count(), answered_,
               watch ? watch->bound() : 0);
  }

 private:
  void AwaitAbsence(std::string_view path) {
    Exchange look;
    look.method = "GET";
    look.path = path;
    look.on_data = [](const Exchange&, std::string_view) {};
    bool is_answered = false;
    look.on_end = [&](const Exchange&) { is_answered = true; };
    while (look.status != 404) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      is_answered = false;
      connections_[0].Start(look);
      while (!is_answered) Turn();
    }
  }

  void StartNext(Connection& connection, Exchange& exchange) {
    if (requests_.empty()) return;
    TakeRequest(requests_, exchange);
    ++started_;
    connection.Start(exchange);
  }

  void Turn() {
    std::array<pollfd, kConnections> sockets{};
    // Stock closes a connection that has been idle for 90 s, and only the first has the watch.
    const int in_use = answered_ < started_ ? kConnections : 1;
    for (int i = 0; i < in_use; ++i) {
      sockets.at(i) = {connections_[i].socket(),
                       static_cast<int16_t>(connections_[i].Send() ? POLLIN | POLLOUT : POLLIN), 0};
    }
    if (poll(sockets.data(), in_use, kPatienceMillis) <= 0)
      throw std::runtime_error("the server has gone silent");
    for (int i = 0; i < in_use; ++i) {
      if ((sockets.at(i).revents & ~POLLOUT) != 0) connections_[i].Receive();
    }
    if (!refusal_.empty()) throw std::runtime_error("a request failed: " + refusal_);
  }

  std::string_view requests_;
  std::deque<Connection> connections_;
  size_t started_ = 0;
  size_t answered_ = 0;
  std::string refusal_;
};

}  // namespace
}  // namespace muster::benchmark

int main(int argc, char** argv) {
  try {
    const std::span arguments(argv, argc);
    if (argc != 5 || !muster::IsOneOf(arguments[4], {"answered", "decided", "bound", "gone"}))
      throw std::runtime_error(
          "usage: muster-load KUBECONFIG REQUESTS IN_FLIGHT answered|decided|bound|gone");
    const std::string requests = muster::ReadFile(arguments[2]).value();
    muster::benchmark::Load(muster::LoadKubeconfig({arguments[1]}).value(), requests)
        .Run(std::stoul(arguments[3]), arguments[4]);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "muster-load: %s\n", error.what()));
    return 1;
  }
}
