#pragma once

#include <functional>
#include <string_view>

#include "apiserver/net/http.h"
#include "apiserver/net/loop.h"

namespace muster {

using ReceivePart = std::function<void(int status, std::string_view part)>;

// Reads a response to its end for a caller within the process, on `loop`, and then calls `done`.
void Drain(Loop& loop, HttpResponse response, ReceivePart receive, Loop::Task done);

}  // namespace muster
