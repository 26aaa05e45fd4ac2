// Decides whether a history keeps Muster's promises.
#pragma once

#include <map>
#include <ostream>

#include "proof/history.h"

namespace muster::proof {

enum class Rule : uint8_t {
  kLostWrite,         // An acknowledged write is not in the log.
  kUndone,            // The log once showed a change that it now denies.
  kErased,            // History is missing that was too young to be dropped.
  kUnexplained,       // The log has a change that nobody made, or that was refused.
  kOutOfOrder,        // An operation took effect before one that had ended when it began.
  kWrongWrite,        // A write did not do what the model does.
  kWrongRead,         // An answer is not the model's.
  kWrongRefusal,      // Nothing justifies a refusal.
  kBoundTwice,        // A pod changed its node.
  kSplitTransaction,  // Part of a transaction was kept or seen without the rest.
  kWrongWatch,        // An event is missing, repeated, out of order or untrue.
};

struct Violation {
  Rule rule;
  std::string description;
};

// How often each thing of interest happened, by name.
using Tally = std::map<std::string, int64_t>;

// Revisions give the order of the writes, so nothing is searched for. Adds to `tally` what the
// history put to the test.
std::vector<Violation> Check(const History& history, Tally& tally);

std::ostream& operator<<(std::ostream& out, Rule rule);
std::ostream& operator<<(std::ostream& out, const Violation& violation);

}  // namespace muster::proof
