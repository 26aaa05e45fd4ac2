#pragma once

#include "apiserver/net/http.h"
#include "apiserver/net/loop.h"
#include "apiserver/rest/url.h"
#include "store/engine/store.h"

namespace muster {

// Answers /muster/v1/log with a line of JSON for each event. The parameters are `since`, `until`,
// `follow`, `kind`, `namespace`, `name`, `actor` and `labelSelector`. No Secret's value is shown.
absl::StatusOr<HttpResponse> OpenEventLines(const Url& url, const Store& store, Loop& loop);

}  // namespace muster
