#include "apiserver/history/line_stream.h"

#include "apiserver/rest/format.h"
#include "store/base/text.h"

namespace muster {

LineWriter LineRequest::Writer(bool always_explains) const {
  return {store.log(),
          present,
          user,
          {.explains = always_explains || url.Flag("diff"), .is_brief = url.Flag("brief")}};
}

HttpResponse LineStream::Respond(std::unique_ptr<LineStream> lines) {
  return {.content_type = kJsonType, .rest = std::move(lines)};
}

BodyStream::Flow LineStream::Read(std::string& text) {
  events_ = 0;
  Appender out(text);
  const absl::StatusOr<Flow> flow = AddSlice(out);
  if (flow.ok()) return *flow;
  out.Add(Concat(R"({"type":"ERROR","object":)", Trim(ErrorResponse(flow.status()).body), "}\n"));
  return Flow::kEnd;
}

}  // namespace muster
