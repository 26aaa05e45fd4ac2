#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace muster {

// A metric of something outside the API server.
struct Gauge {
  struct Sample {
    std::map<std::string, std::string> labels;
    double value = 0;
  };

  std::string name;
  std::string help;
  std::vector<Sample> samples;
};

// Called on an API thread at each scrape, so it must not wait.
using ReadGauges = std::function<std::vector<Gauge>()>;

}  // namespace muster
