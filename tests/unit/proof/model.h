// A cluster that does one thing at a time, against which histories are checked.
#pragma once

#include <map>
#include <optional>

#include "proof/history.h"

namespace muster::proof {

struct Effect {
  int status = kOk;
  Fields fields;  // Afterwards, if the write succeeds and leaves an object.
};

// What a write does to `before`, which is nullptr if there is no such object.
Effect EffectOf(const Question& write, const Version* before);

// Every change in its order, and so every state that there has been.
class Model {
 public:
  explicit Model(std::map<Revision, Change> changes);

  const std::map<Revision, Change>& changes() const { return changes_; }
  Revision newest() const { return changes_.empty() ? 0 : changes_.rbegin()->first; }

  // The object just after `revision`, or nullptr.
  const Version* Get(const std::string& key, Revision revision) const;

  // The key's first change after `revision`, if any.
  std::optional<Revision> NextChange(const std::string& key, Revision revision) const;

  // All that `list` selects just after `revision`, whatever its limit.
  std::vector<Version> List(const Question& list, Revision revision) const;

  // The first `count` events of `watch`, or as many as there are.
  std::vector<Change> Watch(const Question& watch, size_t count) const;

 private:
  std::map<Revision, Change> changes_;
  std::map<std::string, std::vector<Revision>> revisions_by_key_;
};

}  // namespace muster::proof
