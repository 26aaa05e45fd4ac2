#pragma once

#include "apiserver/rest/call.h"
#include "store/metering/meter.h"

namespace muster {

// Answers a get or a list of a metered resource. Without a meter there are no readings.
absl::StatusOr<HttpResponse> AnswerFromMeter(const Call& call, const State& state,
                                             const Meter* meter, WallTime now);

}  // namespace muster
