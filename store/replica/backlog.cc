#include "store/replica/backlog.h"

namespace muster {

void Backlog::Add(Revision last, size_t bytes, Uptime now) {
  constexpr size_t kEtcdOverheadBytes = 512;
  const std::scoped_lock lock(mutex_);
  entries_.push_back({last, bytes + kEtcdOverheadBytes, now});
  bytes_ += entries_.back().bytes;
}

Revision Backlog::TakeExpired(Revision slowest, Uptime now) {
  const std::scoped_lock lock(mutex_);
  Revision last = 0;
  for (; !entries_.empty(); entries_.pop_front()) {
    const Entry& oldest = entries_.front();
    const bool is_old = bytes_ > kKeptBytes || oldest.time + kKeptTime < now;
    if (bytes_ <= kMostBytes && (!is_old || oldest.last > slowest)) break;
    last = oldest.last;
    bytes_ -= oldest.bytes;
  }
  return last;
}

}  // namespace muster
