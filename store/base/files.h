#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "store/base/status.h"

namespace muster {

// Owns a file descriptor.
class Descriptor {
 public:
  // Files that this creates are for their owner alone, and are not inherited by children.
  static absl::StatusOr<Descriptor> Open(const std::filesystem::path& path, int flags);

  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// The value of an environment variable, or nothing.
std::string_view Environment(const char* name);

// Describes `errno` as a failure to do `action` to `path`.
absl::Status FileError(std::string_view action, const std::filesystem::path& path);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// For a file that people edit: the text has no byte order mark, and each line ends in '\n'.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

// Replaces the file in one step, and durably. Only its owner can read it.
absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view content);

// Makes the folder, durably and for its owner alone, if it is missing.
absl::Status MakePrivateFolder(const std::filesystem::path& path);

}  // namespace muster
