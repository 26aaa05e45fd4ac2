#pragma once

#include "apiserver/rest/selection.h"

namespace muster {

// One request for a list, or for its next page.
class ListQuery {
 public:
  struct Page {
    HttpResponse response;
    bool has_more = false;
  };

  static absl::StatusOr<ListQuery> Of(const Call& call);

  // Of the state that it must be answered from; 0 if that is the newest.
  Revision revision() const { return start_.revision; }
  const std::string& prefix() const { return selection_.prefix(); }

  // Returns nothing if that cannot be done at this pace.
  absl::StatusOr<std::optional<Page>> Answer(const State& state, Pace pace) const;

 private:
  // Where the next page starts. It carries the count so that only the first page has to count.
  struct Bookmark {
    static absl::StatusOr<Bookmark> Decode(const std::string& token, std::string_view prefix);
    std::string Encode() const;

    Revision revision = 0;
    int64_t remaining = 0;
    std::string last_key;
  };

  Format format_;
  Selection selection_;
  ListOptions options_;
  Bookmark start_;
};

}  // namespace muster
