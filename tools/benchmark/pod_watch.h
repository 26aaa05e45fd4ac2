#pragma once

#include <string>
#include <string_view>

#include "connection.h"
#include "store/base/string_map.h"

namespace muster::benchmark {

// Follows the pods that `requests` creates, and starts again from where it was if the server ends
// the watch.
class PodWatch {
 public:
  PodWatch(Connection& connection, std::string_view requests);
  PodWatch(const PodWatch&) = delete;
  PodWatch& operator=(const PodWatch&) = delete;

  bool is_open() const { return !path_.empty() && exchange_.status == 200; }
  size_t pods() const { return fates_.size() + unnamed_; }
  size_t bound() const { return bound_; }
  size_t decided() const { return decided_; }
  Clock::time_point last_binding() const { return last_binding_; }
  // Requires that the pod has been seen bound.
  Clock::time_point BindingOf(std::string_view pod) const { return fates_.at(pod).bound_at; }

 private:
  struct Fate {
    bool is_decided = false;
    Clock::time_point bound_at;
  };

  void Open();
  void OnData(std::string_view data);
  void OnEvent(std::string_view event);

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

}  // namespace muster::benchmark
