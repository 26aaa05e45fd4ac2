// muster-load KUBECONFIG REQUESTS IN_FLIGHT PODS
//
// Sends the requests of a file, IN_FLIGHT at a time over four connections, and prints how long
// that took as JSON. Each line is a method, a path, a content type and a body, between tabs.
// If PODS is above 0, it also watches until that many pods are bound or unschedulable, and the
// time runs to the last binding.
#include <poll.h>

#include <array>
#include <chrono>
#include <deque>
#include <span>
#include <stdexcept>

#include "connection.h"
#include "store/base/files.h"
#include "store/base/string_map.h"
#include "store/base/text.h"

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

// Follows all pods, and starts again from where it was if the server ends the watch.
class PodWatch {
 public:
  explicit PodWatch(Connection& connection) : connection_(connection) {
    exchange_.method = "GET";
    exchange_.on_data = [this](const Exchange&, std::string_view data) { OnData(data); };
    exchange_.on_end = [this](const Exchange&) { Open(); };
    Open();
  }

  bool is_open() const { return exchange_.status == 200; }
  size_t bound() const { return bound_.size(); }
  size_t unschedulable() const { return unschedulable_.size(); }
  Clock::time_point last_binding() const { return last_binding_; }

 private:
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
    if (!StringAfter(event, R"("nodeName":")").empty()) {
      if (bound_.emplace(name).second) last_binding_ = Clock::now();
      unschedulable_.erase(name);
    } else if (StringAfter(event, R"("reason":")") == "Unschedulable") {
      unschedulable_.emplace(name);
    }
  }

  Connection& connection_;
  Exchange exchange_;
  std::string path_;
  std::string version_ = "0";
  std::string unfinished_;
  StringSet bound_;
  StringSet unschedulable_;
  Clock::time_point last_binding_;
};

class Load {
 public:
  Load(const Endpoint& endpoint, std::string_view requests) : requests_(requests) {
    for (int i = 0; i < kConnections; ++i) connections_.emplace_back(endpoint);
  }

  void Run(size_t in_flight, size_t pods) {
    std::optional<PodWatch> watch;
    if (pods > 0) watch.emplace(connections_[0]);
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
    while (answered_ < started_ || (watch && watch->bound() + watch->unschedulable() < pods))
      Turn();
    const std::chrono::duration<double> elapsed =
        (watch ? watch->last_binding() : Clock::now()) - start;
    fmt::print("{{\"seconds\": {}, \"requests\": {}, \"bound\": {}}}\n", elapsed.count(), answered_,
               watch ? watch->bound() : 0);
  }

 private:
  void StartNext(Connection& connection, Exchange& exchange) {
    if (requests_.empty()) return;
    std::tie(exchange.body, requests_) = Cut(requests_, '\n');
    for (std::string_view* field : {&exchange.method, &exchange.path, &exchange.content_type})
      std::tie(*field, exchange.body) = Cut(exchange.body, '\t');
    ++started_;
    connection.Start(exchange);
  }

  void Turn() {
    std::array<pollfd, kConnections> sockets{};
    for (int i = 0; i < kConnections; ++i) {
      sockets.at(i) = {connections_[i].socket(),
                       static_cast<int16_t>(connections_[i].Send() ? POLLIN | POLLOUT : POLLIN), 0};
    }
    if (poll(sockets.data(), sockets.size(), kPatienceMillis) <= 0)
      throw std::runtime_error("the server has gone silent");
    for (int i = 0; i < kConnections; ++i) {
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
    if (argc != 5)
      throw std::runtime_error("usage: muster-load KUBECONFIG REQUESTS IN_FLIGHT PODS");
    const std::string requests = muster::ReadFile(arguments[2]).value();
    muster::benchmark::Load(muster::LoadKubeconfig({arguments[1]}).value(), requests)
        .Run(std::stoul(arguments[3]), std::stoul(arguments[4]));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "muster-load: %s\n", error.what()));
    return 1;
  }
}
