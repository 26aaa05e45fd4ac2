#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"

namespace muster {

struct Machine;

// A machine that a source lists.
struct Minion {
  auto operator<=>(const Minion& other) const { return name <=> other.name; }
  bool operator==(const Minion& other) const { return name == other.name; }

  std::string name;
  std::shared_ptr<const Machine> machine;  // nullptr if the source knows only the name.
};

// A source of minions, or a wrapper around one. Calls may block, so the core never makes them.
class Registry {
 public:
  virtual ~Registry() = default;

  // Returns every minion, sorted by name, or fails. It never returns a part of them.
  // Machines of a cloud may share a name.
  virtual absl::StatusOr<std::vector<Minion>> List() = 0;

  virtual absl::StatusOr<bool> Contains(std::string_view name);

  // These fail if the source is changed elsewhere, as a file or a cloud is.
  virtual absl::Status Insert(std::string_view name) = 0;
  virtual absl::Status Delete(std::string_view name) = 0;
};

// The names that several of these sorted minions have.
std::vector<std::string> NameClashes(const std::vector<Minion>& minions);

// Keeps the minions whose whole name matches `pattern`. Fails if that is no RE2 expression.
absl::StatusOr<std::unique_ptr<Registry>> FilterByName(std::unique_ptr<Registry> source,
                                                       const std::string& pattern);

}  // namespace muster
