#pragma once

#include <algorithm>
#include <deque>

#include "store/state/object.h"

namespace muster {

// Remembers which new revision each of a file's revisions became. It keeps runs of neighbours, and
// only so many, so that a file of any length takes bounded memory.
class Renumbering {
 public:
  void Note(Revision old, Revision renewed) {
    if (!runs_.empty()) {
      Run& last = runs_.back();
      if (old - last.old == last.length && renewed - last.renewed == last.length) {
        ++last.length;
        return;
      }
      if (old - last.old < last.length) runs_.clear();  // Another log starts here.
    }
    if (runs_.size() == kMaxRuns) runs_.pop_front();
    runs_.push_back({old, renewed, 1});
  }

  // Returns 0 for a revision that has not been noted, or is forgotten.
  Revision Of(Revision old) const {
    const auto after = std::ranges::upper_bound(runs_, old, {}, &Run::old);
    if (after == runs_.begin()) return 0;
    const Run& run = *std::prev(after);
    return old - run.old < run.length ? run.renewed + (old - run.old) : 0;
  }

 private:
  static constexpr size_t kMaxRuns = size_t{1} << 20;

  struct Run {
    Revision old;
    Revision renewed;
    int64_t length;
  };

  std::deque<Run> runs_;
};

}  // namespace muster
