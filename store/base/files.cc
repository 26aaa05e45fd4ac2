#include "store/base/files.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace muster {
namespace {

// A new name is durable only once the folder that holds it has been synced.
absl::Status SyncParent(const std::filesystem::path& path) {
  const std::filesystem::path parent = std::filesystem::weakly_canonical(path).parent_path();
  ASSIGN_OR_RETURN(const Descriptor folder,
                   Descriptor::Open(parent.empty() ? "." : parent, O_RDONLY));
  return fsync(folder.number()) == 0 ? absl::OkStatus() : FileError("sync", parent);
}

}  // namespace

absl::StatusOr<Descriptor> Descriptor::Open(const std::filesystem::path& path, int flags) {
  const int number = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (number < 0) return FileError("open", path);
  return Descriptor(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

absl::Status FileError(std::string_view action, const std::filesystem::path& path) {
  return Failure("cannot {} {}: {}", action, path.string(), std::generic_category().message(errno));
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(path, O_RDONLY));
  std::string content;
  std::array<char, 16384> chunk{};
  while (const ssize_t count = read(file.number(), chunk.data(), chunk.size())) {
    if (count < 0) return FileError("read", path);
    content.append(chunk.data(), count);
  }
  return content;
}

absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string content, ReadFile(path));
  if (content.find('\0') != std::string::npos)
    return Failure("{} is not UTF-8 text; save it as that", path.string());
  return absl::StrReplaceAll(content, {{"\uFEFF", ""}, {"\r\n", "\n"}, {"\r", "\n"}});
}

absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view content) {
  const std::string draft = path.string() + ".new";
  ASSIGN_OR_RETURN(const Descriptor file, Descriptor::Open(draft, O_WRONLY | O_CREAT | O_TRUNC));
  while (!content.empty()) {
    const ssize_t count = write(file.number(), content.data(), content.size());
    if (count < 0) return FileError("write", draft);
    content.remove_prefix(count);
  }
  if (fsync(file.number()) != 0) return FileError("sync", draft);
  if (rename(draft.c_str(), path.c_str()) != 0) return FileError("replace", path);
  return SyncParent(path);
}

absl::Status MakePrivateFolder(const std::filesystem::path& path) {
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(path, error);
  if (!error) std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  if (error) return Failure("cannot use the folder {}: {}", path.string(), error.message());
  return is_new ? SyncParent(path) : absl::OkStatus();
}

}  // namespace muster
