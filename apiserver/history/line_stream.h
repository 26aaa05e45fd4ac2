#pragma once

#include "apiserver/history/line_writer.h"
#include "apiserver/net/http.h"
#include "apiserver/net/loop.h"
#include "apiserver/rest/url.h"

namespace muster {

// A request for event lines.
struct LineRequest {
  // Reads the parameters `diff` and `brief`.
  LineWriter Writer(bool always_explains = false) const;

  const Store& store;
  Loop& loop;  // On which the body will be read.
  State present;
  std::shared_ptr<const User> user;
  Url url;
};

// A body of event lines, made in slices. A failure ends it with a line of type ERROR.
class LineStream : public BodyStream {
 public:
  static HttpResponse Respond(std::unique_ptr<LineStream> lines);

  Flow Read(std::string& text) final;

 protected:
  // Counts one event as looked at, and returns whether the slice has room for another.
  bool HasRoom(const Appender& out) {
    constexpr int kEventsPerSlice = 1024;
    return ++events_ < kEventsPerSlice && out.size() < kSliceBytes;
  }

 private:
  virtual absl::StatusOr<Flow> AddSlice(Appender& out) = 0;

  int events_ = 0;
};

}  // namespace muster
