// muster-pace KUBECONFIG REQUESTS PER_SECOND
//
// Sends the requests of a file at a steady rate, whether or not earlier ones have been answered.
// It prints, as JSON, the milliseconds until each was answered, and until each pod that they create
// was seen bound on a watch. Both count from when the request was due, so a stall hides nothing.
#include <fmt/ranges.h>

#include <deque>
#include <span>
#include <stdexcept>
#include <vector>

#include "connection.h"
#include "pod_watch.h"
#include "request_lines.h"
#include "store/base/files.h"

namespace muster::benchmark {
namespace {

struct Sent {
  Exchange exchange;
  Clock::time_point due;
  std::string_view pod;
};

double Millis(Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

void Pace(const Endpoint& endpoint, std::string_view requests, Clock::duration period) {
  std::deque<Connection> connections;
  Connection& writer = connections.emplace_back(endpoint);
  PodWatch watch(connections.emplace_back(endpoint), requests);  // NOLINT(*-const-correctness)
  const auto await = [&](auto is_done) {
    while (!is_done()) {
      if (!Pump(connections, connections.size(), kPatience))
        throw std::runtime_error("the server has gone silent");
    }
  };
  await([&] { return watch.is_open(); });

  std::deque<Sent> sent;
  std::vector<double> answers;
  size_t refusals = 0;
  for (Clock::time_point due = Clock::now(); !requests.empty(); due += period) {
    while (Clock::now() < due) Pump(connections, connections.size(), due - Clock::now());
    Sent& next = sent.emplace_back(Sent{.due = due});
    TakeRequest(requests, next.exchange);
    next.pod = CreatedPod(next.exchange);
    next.exchange.on_data = [](const Exchange&, std::string_view) {};
    next.exchange.on_end = [&, due](const Exchange& exchange) {
      answers.push_back(Millis(Clock::now() - due));
      refusals += exchange.status / 100 != 2 ? 1 : 0;
    };
    writer.Start(next.exchange);
  }
  await([&] { return answers.size() == sent.size(); });
  if (refusals > 0) throw std::runtime_error(fmt::format("{} requests failed", refusals));
  await([&] { return watch.bound() == watch.pods(); });

  std::vector<double> bindings;
  for (const Sent& each : sent) {
    if (!each.pod.empty()) bindings.push_back(Millis(watch.BindingOf(each.pod) - each.due));
  }
  fmt::print("{{\"answers\": {}, \"bindings\": {}}}\n", answers, bindings);
}

}  // namespace
}  // namespace muster::benchmark

int main(int argc, char** argv) {
  try {
    const std::span arguments(argv, argc);
    if (argc != 4) throw std::runtime_error("usage: muster-pace KUBECONFIG REQUESTS PER_SECOND");
    const std::string requests = muster::ReadFile(arguments[2]).value();
    muster::benchmark::Pace(muster::LoadKubeconfig({arguments[1]}).value(), requests,
                            std::chrono::nanoseconds(1'000'000'000) / std::stoi(arguments[3]));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "muster-pace: %s\n", error.what()));
    return 1;
  }
}
