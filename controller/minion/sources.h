#pragma once

#include <filesystem>
#include <memory>

#include "controller/minion/registry.h"

namespace muster {

class Store;

// Host names ignore case and the names of Nodes do not, so this lowers it.
absl::StatusOr<Minion> ParseMinion(std::string_view name);

// Reads "a,b,rack-{1..40}". A range keeps leading zeros, as in "{01..12}".
absl::StatusOr<std::vector<Minion>> ExpandMachines(std::string_view list);

// The log keeps the last word of `muster minions add` or `remove` on each name. The first source
// lists `from_flag` less those that were removed, and the second those that were added. They are
// apart so that a forgotten flag shows as an empty listing. `store` must outlive them.
std::unique_ptr<Registry> MakeStaticSource(std::vector<Minion> from_flag, Store& store);
std::unique_ptr<Registry> MakeAddedSource(Store& store);

// Reads the file at each listing: a name a line, with blank lines and `#` comments.
std::unique_ptr<Registry> MakeFileSource(std::filesystem::path path);

}  // namespace muster
