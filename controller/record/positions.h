// Where each watch of a recording goes on after a restart.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "store/log/log.h"

namespace muster::record {

struct Position {
  std::string api_version;
  std::string namespace_name;
  std::string resource_version;  // Empty while the kind is being listed.
  WallTime heard;
  bool is_fallback = false;  // All namespaces were wanted, but only this one may be read.
};

// The positions, by storage name, that hold when the log ends at `revision`.
struct Positions {
  Revision revision = 0;
  std::map<std::string, Position> kinds;
};

// They are kept in a file, since in the log they would double its events. It is written ahead of
// each batch, with the positions both before and after, so one pair fits wherever a crash falls.
absl::Status SavePositions(const std::filesystem::path& file, const Positions& before,
                           const Positions& after);

// Returns those that fit a log that ends at `newest`. There are none if the file is lost, damaged
// or of another moment, as after a restore.
absl::StatusOr<Positions> LoadPositions(const std::filesystem::path& file, const Log& log,
                                        Revision newest);

}  // namespace muster::record
