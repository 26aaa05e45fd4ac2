#include "controller/replay/what_if/figures.h"

#include <algorithm>
#include <cmath>

namespace muster {
namespace {

using Step = Timeline::Step;
using enum Step::Kind;

constexpr size_t kSeriesLength = 400;

void Add(GaugedAmounts& sum, const GaugedAmounts& amounts, double sign) {
  sum.cpu_millis += sign * amounts.cpu_millis;
  sum.memory_bytes += sign * amounts.memory_bytes;
  sum.gpus += sign * amounts.gpus;
}

double MedianPerGpu(const std::vector<Workload::Pod>& pods, double GaugedAmounts::*resource) {
  std::vector<double> shares;
  for (const Workload::Pod& pod : pods) {
    if (pod.requests.gpus > 0) shares.push_back(pod.requests.*resource / pod.requests.gpus);
  }
  if (shares.empty()) return 0;
  const auto middle = shares.begin() + std::ssize(shares) / 2;
  std::ranges::nth_element(shares, middle);
  return *middle;
}

// Follows a timeline, and can be read after each step.
class Meter {
 public:
  Meter(const Timeline& timeline, const std::vector<Workload::Pod>& pods, Figures& figures)
      : pods_(pods),
        figures_(figures),
        per_gpu_{MedianPerGpu(pods, &GaugedAmounts::cpu_millis),
                 MedianPerGpu(pods, &GaugedAmounts::memory_bytes)},
        nodes_(timeline.node_numbers()),
        places_(pods.size()) {}

  void Take(const Step& step) {
    if (step.kind == kPreempted) return void(++figures_.preemptions);
    if (step.kind != kNodeIs && step.kind != kNodeGoes) return MovePod(step);
    Node& node = nodes_[step.node];
    Count(node, -1);
    node.exists = step.kind == kNodeIs;
    node.allocatable = step.allocatable;
    Count(node, 1);
  }

  Readings Read() const {
    const auto share = [&](double GaugedAmounts::*resource) {
      return allocatable_.*resource > 0 ? requested_.*resource / allocatable_.*resource : 0;
    };
    return {waiting_,
            nodes_used_,
            share(&GaugedAmounts::cpu_millis),
            share(&GaugedAmounts::memory_bytes),
            share(&GaugedAmounts::gpus),
            stranded_gpus_};
  }

 private:
  struct Node {
    bool exists = false;
    GaugedAmounts allocatable;
    GaugedAmounts requested;
    int64_t own_pods = 0;
  };

  struct Place {
    std::optional<Duration> waiting_since;
    std::optional<uint32_t> node;
    bool was_seen = false;
    bool was_bound = false;
  };

  void MovePod(const Step& step) {
    Place& place = places_[step.pod];
    if (!std::exchange(place.was_seen, true)) ++figures_.pods;
    if (step.kind == kBound && !std::exchange(place.was_bound, true)) {
      ++figures_.bound;
      if (place.waiting_since) figures_.waits.push_back(step.at - *place.waiting_since);
    }
    Count(step.pod, -1);
    place.waiting_since = step.kind == kWaits ? std::optional(step.at) : std::nullopt;
    place.node = step.kind == kBound ? std::optional(step.node) : std::nullopt;
    Count(step.pod, 1);
  }

  void Count(PodNumber number, int sign) {
    const Place& place = places_[number];
    if (place.waiting_since) waiting_ += sign;
    if (!place.node) return;
    Node& node = nodes_[*place.node];
    Count(node, -1);
    Add(node.requested, pods_[number].requests, sign);
    node.own_pods += pods_[number].belongs_to_node ? 0 : sign;
    Count(node, 1);
  }

  void Count(const Node& node, int sign) {
    if (!node.exists) return;
    Add(allocatable_, node.allocatable, sign);
    Add(requested_, node.requested, sign);
    if (node.own_pods == 0) return;
    nodes_used_ += sign;
    stranded_gpus_ += sign * StrandedOn(node);
  }

  double StrandedOn(const Node& node) const {
    const auto free = [&](double GaugedAmounts::*resource) {
      return std::max(node.allocatable.*resource - node.requested.*resource, 0.0);
    };
    double usable = free(&GaugedAmounts::gpus);
    for (const auto resource : {&GaugedAmounts::cpu_millis, &GaugedAmounts::memory_bytes}) {
      if (per_gpu_.*resource > 0)
        usable = std::min(usable, std::floor(free(resource) / per_gpu_.*resource));
    }
    return free(&GaugedAmounts::gpus) - usable;
  }

  const std::vector<Workload::Pod>& pods_;
  Figures& figures_;
  const GaugedAmounts per_gpu_;
  std::vector<Node> nodes_;
  std::vector<Place> places_;
  GaugedAmounts allocatable_;
  GaugedAmounts requested_;
  double waiting_ = 0;
  double nodes_used_ = 0;
  double stranded_gpus_ = 0;
};

// Notes that the readings held from `from` until `to`.
void Hold(const Readings& readings, Duration from, Duration to, Figures& figures) {
  const auto share = [&](Duration time) {
    return figures.length > Duration() ? static_cast<double>(time.count()) / figures.length.count()
                                       : 1;
  };
  const auto part = [&](Duration at) {
    return std::min(static_cast<size_t>(share(at) * kSeriesLength), kSeriesLength - 1);
  };
  const size_t first = figures.length > Duration() ? part(from) : 0;
  for (size_t gauge = 0; gauge < readings.size(); ++gauge) {
    const double reading = readings.at(gauge);
    figures.peak.at(gauge) = std::max(figures.peak.at(gauge), reading);
    figures.mean.at(gauge) += reading * share(to - from);
    for (size_t i = first; i <= part(to); ++i)
      figures.series[i].at(gauge) = std::max(figures.series[i].at(gauge), reading);
  }
}

}  // namespace

Figures Measure(const Timeline& timeline, const std::vector<Workload::Pod>& pods, Duration length) {
  Figures figures{.length = length, .series = std::vector<Readings>(kSeriesLength)};
  Meter meter(timeline, pods, figures);
  Duration now{};
  for (const Step& step : timeline.steps()) {
    if (step.at > length) break;
    // What lasts for no time is no peak.
    if (step.at > now) Hold(meter.Read(), now, step.at, figures);
    now = step.at;
    meter.Take(step);
  }
  Hold(meter.Read(), now, length, figures);
  std::ranges::sort(figures.waits);
  return figures;
}

}  // namespace muster
