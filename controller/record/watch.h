#pragma once

#include <functional>

#include "controller/client/discovery.h"
#include "controller/record/positions.h"

namespace muster::record {

// Watches from `position` until the server ends the stream, which it is asked to do after some
// minutes. `visit` gets each whole event, bookmarks too. Fails with OutOfRange if the server cannot
// go on from there, and with DataLoss if it sends what is not an event.
absl::Status WatchFrom(Client& client, const RemoteResource& resource, const Position& position,
                       const std::function<void(std::string_view type, Json object)>& visit,
                       const std::stop_token& stop);

}  // namespace muster::record
