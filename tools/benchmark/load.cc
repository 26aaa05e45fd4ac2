// muster-load KUBECONFIG REQUESTS IN_FLIGHT UNTIL
//
// Sends the requests of a file, IN_FLIGHT at a time over four connections, and prints how long
// that took as JSON. request_lines.h has the form of the file.
// UNTIL is `answered`; or `bound`, to watch until each pod that the file creates is bound; or
// `decided`, for which unschedulable will do too. With those two the time runs to the last binding.
// The pods of a Deployment count too. With `gone`, it runs until the last request's path is.
#include <chrono>
#include <deque>
#include <span>
#include <stdexcept>
#include <thread>

#include "connection.h"
#include "pod_watch.h"
#include "request_lines.h"
#include "store/base/files.h"
#include "store/base/text.h"

namespace muster::benchmark {
namespace {

constexpr int kConnections = 4;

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
    // Stock closes a connection that has been idle for 90 s, and only the first has the watch.
    if (!Pump(connections_, answered_ < started_ ? kConnections : 1, kPatience))
      throw std::runtime_error("the server has gone silent");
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
