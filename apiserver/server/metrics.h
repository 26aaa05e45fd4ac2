#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>
#include <string_view>

#include "apiserver/server/gauge.h"
#include "store/engine/store.h"

namespace prometheus {
class Counter;
class Histogram;
}  // namespace prometheus

namespace muster {

// What /metrics shows. Thread-safe.
class Metrics {
 public:
  // Counts the requests of one loop, without looking their labels up each time.
  class Recorder {
   public:
    explicit Recorder(Metrics& metrics) : metrics_(metrics) {}

    // `verb` and `resource` must be constants.
    void Record(std::string_view verb, std::string_view resource, int code,
                std::chrono::nanoseconds elapsed);

   private:
    struct Series {
      prometheus::Counter* count = nullptr;
      prometheus::Histogram* seconds = nullptr;
    };

    Metrics& metrics_;
    absl::flat_hash_map<std::tuple<const char*, const char*, int>, Series> series_;
  };

  explicit Metrics(Store& store);

  // In Prometheus' text format.
  std::string Render(const ReadGauges& more) const;

 private:
  struct Families;

  const Store& store_;
  std::shared_ptr<Families> families_;
  std::shared_ptr<Store::Subscriber> subscriber_;
};

}  // namespace muster
