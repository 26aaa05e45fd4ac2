#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/access/user.h"
#include "store/base/random.h"
#include "store/state/state.h"
#include "store/value/ip.h"

namespace muster {

// The flags that rules obey.
struct RuleOptions {
  bool allow_privileged = false;
  Ipv4Range service_range{.first = 0x0A600000, .size = 1 << 16};  // 10.96.0.0/16
  // Webhooks and admission policies. A replay has the objects as they were admitted.
  bool applies_extensions = false;
};

// What a write was prepared from. The write may be committed to any state in which this holds.
class ReadSet {
 public:
  void AddKey(std::string key, const Object* found);
  // With no term, all keys under the prefix were read.
  void AddRange(std::string term, std::string prefix, const std::vector<ObjectPtr>& found);

  bool HoldsIn(const State& state) const;

 private:
  struct KeyRead {
    std::string key;
    Revision revision;  // 0 if there was no object.
  };
  struct RangeRead {
    std::string term;
    std::string prefix;
    std::vector<ObjectPtr> found;
  };

  std::vector<KeyRead> keys_;
  std::vector<RangeRead> ranges_;
};

// All that rules may know and do beside the object before them.
class Context {
 public:
  struct Surroundings {
    const State& state;
    const RuleOptions& options;
    WallTime now;
    Random& random;
    const User* user = nullptr;    // None if Muster itself writes.
    std::string_view subresource;  // Through which the object is being written, or empty.
  };

  Context(const Surroundings& surroundings, ReadSet& reads)
      : around_(surroundings), reads_(reads) {}

  // These note what they read, so the write commits only if it is still so.
  const ObjectPtr& Get(const Key& key);  // nullptr if there is no such object.
  std::vector<ObjectPtr> List(std::string prefix);
  std::vector<ObjectPtr> WithTerm(std::string term);

  // For checks of permission, which hold as of the request and need no such note.
  const State& state() const { return around_.state; }

  const RuleOptions& options() const { return around_.options; }
  WallTime now() const { return around_.now; }
  Random& random() { return around_.random; }
  const User* user() const { return around_.user; }
  std::string_view subresource() const { return around_.subresource; }

  // The client gets it as a Warning header, if the write succeeds.
  void Warn(std::string warning) { warnings_.push_back(std::move(warning)); }
  std::vector<std::string>& warnings() { return warnings_; }

  // Changes another object, which has been read, in the same transaction. No rules are run on it.
  void Amend(const Object& other, std::string bytes);
  const std::vector<std::shared_ptr<Object>>& amendments() const { return amendments_; }

 private:
  Surroundings around_;
  ReadSet& reads_;
  std::vector<std::string> warnings_;
  std::vector<std::shared_ptr<Object>> amendments_;
};

}  // namespace muster
