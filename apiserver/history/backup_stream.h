#pragma once

#include "apiserver/net/http.h"
#include "apiserver/net/loop.h"
#include "store/engine/store.h"

namespace muster {

// Answers /muster/v1/backup with an Archive of the log. The client writes the files, so nobody can
// make the server write anywhere, and no key of pki/ is sent. It waits for the disk.
absl::StatusOr<HttpResponse> OpenBackup(const Store& store, Loop& loop);

}  // namespace muster
