#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/base/string_map.h"
#include "store/state/state.h"
#include "store/write/request.h"

namespace muster {

struct Probe {
  std::string node;
  std::string url;
};

// Says which minions to probe, and what their answers mean. It does no I/O. It counts failures
// and not time, so nothing that befalls Muster shortens a minion's grace.
class ProbeJudge {
 public:
  // Starts a round, of the listed minions whose kubelets have never reported.
  std::vector<Probe> StartRound(const State& state);

  // Returns the write, if any, that follows from one probe's result.
  std::optional<Request> Judge(const Probe& probe, const absl::Status& result, const State& state,
                               WallTime now);

 private:
  StringMap<int> failures_;  // In a row, of the minions that are Ready.
};

}  // namespace muster
