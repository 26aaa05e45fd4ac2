#pragma once

#include "apiserver/net/http.h"

namespace muster {

// A body that comes from another server. Unlike one made here it can break off, and after a
// response with status 101 it carries the client's bytes too.
class RelayedStream : public BodyStream {
 public:
  // Returns nullptr if `stream` is of another sort.
  static RelayedStream* Of(BodyStream* stream) { return dynamic_cast<RelayedStream*>(stream); }

  // Whether a stream that has ended is incomplete, which its client must be able to tell.
  static bool BrokeOff(BodyStream* stream) {
    const RelayedStream* relayed = Of(stream);
    return relayed != nullptr && relayed->is_broken();
  }

  virtual bool is_broken() const = 0;

  virtual void Write(std::string_view bytes) = 0;

  // False while much of what was written is unsent. A wake follows when that is over.
  virtual bool wants_input() const = 0;
};

}  // namespace muster
