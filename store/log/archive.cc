#include "store/log/archive.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/base/text.h"
#include "store/log/database.h"
#include "store/log/head_file.h"

namespace muster {
namespace {

constexpr size_t kLongestLine = 256;

std::string LineOf(std::string_view name, uint64_t bytes) {
  return fmt::format("{} {}\n", name, bytes);
}

absl::Status Malformed() { return Failure("what the server sent is not a backup"); }

}  // namespace

absl::StatusOr<Archive> Archive::Of(const Log& log, Revision durable) {
  rocksdb::DB& rocks = log.database().rocks();
  RETURN_IF_ERROR(FromRocks(rocks.DisableFileDeletions()));
  const absl::Cleanup resume = [&] {
    rocks.EnableFileDeletions(/*force=*/false).PermitUncheckedError();
  };
  std::vector<rocksdb::LiveFileStorageInfo> live;
  RETURN_IF_ERROR(FromRocks(rocks.GetLiveFilesStorageInfo({}, &live)));

  Archive archive;
  const auto add_text = [&](std::string_view name, const std::string& content) {
    archive.files_.push_back({LineOf(name, content.size()) + content});
  };
  add_text(HeadFile::kName, HeadFile::Encode(durable));
  for (const rocksdb::LiveFileStorageInfo& file : live) {
    if (!file.replacement_contents.empty()) {
      add_text(file.relative_filename, file.replacement_contents);
      continue;
    }
    ASSIGN_OR_RETURN(
        Descriptor content,
        Descriptor::Open(Concat(file.directory, "/", file.relative_filename), O_RDONLY));
    archive.files_.push_back(
        {LineOf(file.relative_filename, file.size), std::move(content), file.size});
  }
  archive.files_.push_back({"\n"});
  return archive;
}

absl::StatusOr<bool> Archive::Read(size_t bytes, std::string& out) {
  File& file = files_.front();
  out += std::exchange(file.start, {});
  if (file.rest && file.unread_bytes > 0) {
    const size_t at = out.size();
    out.resize(at + std::min<uint64_t>(bytes, file.unread_bytes));
    const ssize_t count = read(file.rest->number(), &out[at], out.size() - at);
    out.resize(at + std::max<ssize_t>(count, 0));
    if (count < 0) return FileError("read", "a file of the log");
    if (count == 0) return absl::DataLossError("a file of the log is cut short");
    file.unread_bytes -= count;
  }
  if (file.unread_bytes == 0) files_.pop_front();
  return !files_.empty();
}

absl::Status Unpacker::Take(std::string_view part) {
  while (!part.empty()) {
    if (file_ && awaited_bytes_ > 0) {
      const ssize_t count =
          write(file_->number(), part.data(), std::min<uint64_t>(part.size(), awaited_bytes_));
      if (count < 0) return FileError("write in", folder_);
      awaited_bytes_ -= count;
      part.remove_prefix(count);
      continue;
    }
    if (has_ended_ || line_.size() == kLongestLine) return Malformed();
    const char next = part.front();
    part.remove_prefix(1);
    if (next == '\n') {
      RETURN_IF_ERROR(TakeLine());
    } else {
      line_ += next;
    }
  }
  return absl::OkStatus();
}

absl::Status Unpacker::TakeLine() {
  const std::string line = std::exchange(line_, {});
  has_ended_ = line.empty();
  if (has_ended_) return absl::OkStatus();
  const auto [name, size] = Cut(line, ' ');
  const std::optional<uint64_t> bytes = ParseInteger<uint64_t>(size);
  if (!bytes || Has(name, "/")) return Malformed();
  ASSIGN_OR_RETURN(file_, Descriptor::Open(folder_ / name, O_WRONLY | O_CREAT | O_EXCL));
  awaited_bytes_ = *bytes;
  return absl::OkStatus();
}

absl::Status Unpacker::Finish() const {
  return has_ended_ ? absl::OkStatus() : Failure("the server did not send the whole log");
}

}  // namespace muster
