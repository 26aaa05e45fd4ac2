#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/base/random.h"
#include "store/state/state.h"
#include "store/value/ip.h"

namespace muster {

// The flags that rules obey.
struct RuleOptions {
  bool allow_privileged = false;
  Ipv4Range service_range{.first = 0x0A600000, .size = 1 << 16};  // 10.96.0.0/16
};

// What a write was prepared from. The write may be committed to any state in which this holds.
class ReadSet {
 public:
  void AddKey(std::string key, const Object* found);
  void AddTerm(std::string term, const std::vector<ObjectPtr>& found);

  bool HoldsIn(const State& state) const;

 private:
  struct KeyRead {
    std::string key;
    Revision revision;  // 0 if there was no object.
  };
  struct TermRead {
    std::string term;
    std::vector<ObjectPtr> found;
  };

  std::vector<KeyRead> keys_;
  std::vector<TermRead> terms_;
};

// All that rules may know beside the object before them. It notes what they read.
class Context {
 public:
  Context(const State& state, const RuleOptions& options, WallTime now, Random& random,
          ReadSet& reads)
      : state_(state), options_(options), now_(now), random_(random), reads_(reads) {}

  // Returns nullptr if there is no such object.
  const ObjectPtr& Get(const Key& key);
  std::vector<ObjectPtr> WithTerm(std::string term);

  const RuleOptions& options() const { return options_; }
  WallTime now() const { return now_; }
  Random& random() { return random_; }

  // Through which the object is being written, or empty.
  std::string_view subresource() const { return subresource_; }
  void set_subresource(std::string_view name) { subresource_ = name; }

 private:
  const State& state_;
  const RuleOptions& options_;
  WallTime now_;
  Random& random_;
  ReadSet& reads_;
  std::string_view subresource_;
};

}  // namespace muster
