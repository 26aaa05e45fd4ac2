#include "apiserver/history/backup_stream.h"

#include <spdlog/spdlog.h>

#include "store/base/idle.h"
#include "store/log/archive.h"

namespace muster {
namespace {

class BackupStream final : public BodyStream {
 public:
  BackupStream(Archive archive, const Store& store, Loop& loop)
      : archive_(std::move(archive)), store_(store), loop_(loop) {}

  Flow Read(std::string& out) override {
    const absl::StatusOr<bool> has_more = archive_.Read(kSliceBytes, out);
    // The client sees that the archive lacks its end.
    if (!has_more.ok()) spdlog::error("a backup failed: {}", MessageOf(has_more.status()));
    if (!has_more.value_or(false)) return Flow::kEnd;
    const Duration pause = pacer_.PauseAt(store_.Snapshot().revision());
    if (pause == Duration()) return Flow::kMore;
    pause_ = loop_.After(pause, [this] { Wake(); });
    return Flow::kIdle;
  }

 private:
  Archive archive_;
  const Store& store_;
  Loop& loop_;
  Pacer pacer_{std::chrono::milliseconds(150)};  // The copy's writes contend with the log's too.
  Loop::Timer pause_;
};

}  // namespace

absl::StatusOr<HttpResponse> OpenBackup(const Store& store, Loop& loop) {
  ASSIGN_OR_RETURN(Archive archive, Archive::Of(store.log(), store.Snapshot().revision()));
  return HttpResponse{.content_type = "application/octet-stream",
                      .rest = std::make_unique<BackupStream>(std::move(archive), store, loop)};
}

}  // namespace muster
