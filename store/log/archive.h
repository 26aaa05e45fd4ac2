// A log's files as one stream: for each a line with its name and size, and then its bytes. An empty
// line ends it.
#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "store/base/files.h"
#include "store/log/log.h"

namespace muster {

// The log as it was at one moment, whatever is appended or dropped later. Not thread-safe.
class Archive {
 public:
  // `durable` is a revision that the log has reached. It waits for the disk.
  static absl::StatusOr<Archive> Of(const Log& log, Revision durable);

  // Adds about `bytes` of the stream to `out`, and returns whether there is more.
  absl::StatusOr<bool> Read(size_t bytes, std::string& out);

 private:
  struct File {
    std::string start;               // Its line, and its content if that is not on disk.
    std::optional<Descriptor> rest;  // Which keeps it after RocksDB has deleted it.
    uint64_t unread_bytes = 0;
  };

  std::deque<File> files_;
};

// Writes the files of such a stream into a folder. Not thread-safe.
class Unpacker {
 public:
  explicit Unpacker(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The stream may be cut anywhere, and need not be trusted.
  absl::Status Take(std::string_view part);

  // Fails unless the stream has ended.
  absl::Status Finish() const;

 private:
  absl::Status TakeLine();

  const std::filesystem::path folder_;
  std::string line_;
  std::optional<Descriptor> file_;
  uint64_t awaited_bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace muster
