#pragma once

#include "store/log/log.h"

namespace muster {

// Returns what `read` gives while the log's floor stands still. Retention may drop what a read is
// passing through, though its answer is still kept; the read is then made again.
template <typename Read>
auto ReadSteadily(const Log& log, Read read) {
  while (true) {
    const Revision floor = log.floor();
    auto result = read();
    if (log.floor() == floor) return result;
  }
}

}  // namespace muster
