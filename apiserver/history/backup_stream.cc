#include "apiserver/history/backup_stream.h"

#include <spdlog/spdlog.h>

#include "store/log/archive.h"

namespace muster {
namespace {

class BackupStream final : public BodyStream {
 public:
  explicit BackupStream(Archive archive) : archive_(std::move(archive)) {}

  Flow Read(std::string& out) override {
    const absl::StatusOr<bool> has_more = archive_.Read(kSliceBytes, out);
    // The client sees that the archive lacks its end.
    if (!has_more.ok()) spdlog::error("a backup failed: {}", MessageOf(has_more.status()));
    return has_more.value_or(false) ? Flow::kMore : Flow::kEnd;
  }

 private:
  Archive archive_;
};

}  // namespace

absl::StatusOr<HttpResponse> OpenBackup(const Store& store) {
  ASSIGN_OR_RETURN(Archive archive, Archive::Of(store.log(), store.Snapshot().revision()));
  return HttpResponse{.content_type = "application/octet-stream",
                      .rest = std::make_unique<BackupStream>(std::move(archive))};
}

}  // namespace muster
