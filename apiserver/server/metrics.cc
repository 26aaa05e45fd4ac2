#include "apiserver/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace muster {

struct Metrics::Families {
  prometheus::Counter& AddCounter(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add({});
  }
  prometheus::Gauge& AddGauge(const char* name, const char* help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests =
      prometheus::BuildCounter()
          .Name("apiserver_request_total")
          .Help("Requests to resources, by verb, resource and status code.")
          .Register(registry);
  prometheus::Family<prometheus::Histogram>& seconds =
      prometheus::BuildHistogram()
          .Name("apiserver_request_duration_seconds")
          .Help("Time from a request to the start of its reply.")
          .Register(registry);
  prometheus::Counter& syncs = AddCounter("muster_log_syncs_total", "Batches written and synced.");
  prometheus::Counter& events = AddCounter("muster_log_events_total", "Events in those batches.");
  prometheus::Gauge& revision = AddGauge("muster_revision", "The newest durable revision.");
  prometheus::Gauge& objects = AddGauge("muster_objects", "Objects in the state.");
  prometheus::Gauge& log_bytes = AddGauge("muster_log_bytes", "Size of the log on disk.");
};

Metrics::Metrics(Store& store) : store_(store), families_(std::make_shared<Families>()) {
  subscriber_ = std::make_shared<Store::Subscriber>(
      [families = families_](const std::shared_ptr<const Batch>& batch) {
        families->syncs.Increment();
        families->events.Increment(static_cast<double>(batch->events.size()));
      });
  store.Subscribe(subscriber_);
}

std::string Metrics::Render(const ReadGauges& more) const {
  const State state = store_.Snapshot();
  families_->revision.Set(static_cast<double>(state.revision()));
  families_->objects.Set(static_cast<double>(state.size()));
  families_->log_bytes.Set(static_cast<double>(store_.log().SizeBytes()));
  std::vector<prometheus::MetricFamily> all = families_->registry.Collect();
  for (const Gauge& gauge : more ? more() : std::vector<Gauge>()) {
    all.push_back({gauge.name, gauge.help, prometheus::MetricType::Gauge});
    for (const Gauge::Sample& sample : gauge.samples) {
      prometheus::ClientMetric& metric = all.back().metric.emplace_back();
      for (const auto& [name, value] : sample.labels) metric.label.push_back({name, value});
      metric.gauge.value = sample.value;
    }
  }
  return prometheus::TextSerializer().Serialize(all);
}

void Metrics::Recorder::Record(std::string_view verb, std::string_view resource, int code,
                               std::chrono::nanoseconds elapsed) {
  Series& series = series_[{verb.data(), resource.data(), code}];
  if (series.count == nullptr) {
    prometheus::Labels labels = {{"verb", std::string(verb)}, {"resource", std::string(resource)}};
    series.seconds = &metrics_.families_->seconds.Add(
        labels, prometheus::Histogram::BucketBoundaries{0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1,
                                                        0.5, 1, 5, 30});
    labels["code"] = std::to_string(code);
    series.count = &metrics_.families_->requests.Add(labels);
  }
  series.count->Increment();
  series.seconds->Observe(std::chrono::duration<double>(elapsed).count());
}

}  // namespace muster
