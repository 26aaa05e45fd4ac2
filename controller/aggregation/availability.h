#pragma once

#include <functional>
#include <string>
#include <thread>

namespace muster {

class Store;

// The aggregator's certificate and key, in PEM.
using AggregatorAccess = std::function<std::pair<std::string, std::string>()>;

// Keeps the Available condition of each APIService, until the thread is destroyed. `store` must
// outlive it.
std::jthread StartCheckingApiServices(Store& store, AggregatorAccess access);

}  // namespace muster
