// The answers under /muster/v1 that are event lines. Each takes the parameters of an ObjectFilter,
// and checks the caller's right to those objects. None shows a Secret's values. They read the disk,
// so they are for a worker thread.
#pragma once

#include "apiserver/history/line_stream.h"

namespace muster {

// `log`: the events between `since` and `until`, by `actor`; with `follow`, those to come too.
// With `base`, the objects that are older than the oldest event come first.
absl::StatusOr<HttpResponse> OpenLog(const LineRequest& request);

// `history`: the changes of one object through all its lives, oldest first; the last `limit`.
absl::StatusOr<HttpResponse> OpenHistory(const LineRequest& request);

// `diff`: for each object that differs between `from` and `to`, its last event, with all that
// changed between the two.
absl::StatusOr<HttpResponse> OpenDiff(const LineRequest& request);

}  // namespace muster
