// Which objects a list, a watch or the deletion of a collection is about, and as of when.
#pragma once

#include <optional>

#include "apiserver/rest/call.h"
#include "store/state/state.h"
#include "store/value/selector.h"

namespace muster {

// Whether work is on a thread that other requests wait for, and so must be brief.
enum class Pace : uint8_t { kBrief, kUnhurried };

class Selection {
 public:
  static absl::StatusOr<Selection> Of(const Call& call);

  const Resource& resource() const { return *resource_; }
  const std::string& prefix() const { return prefix_; }
  bool has_selectors() const { return !labels_.empty() || !fields_.empty(); }

  // Whether a change can take an object into the selection, or out of it.
  bool looks_inside() const { return has_selectors() || withholds_redacted_; }

  // What every selected object has, as far as that is fixed.
  const std::string& namespace_name() const { return namespace_name_; }
  std::string_view name() const { return fields_.PinnedValue("metadata.name").value_or(""); }
  std::string_view node() const { return fields_.PinnedValue("spec.nodeName").value_or(""); }

  bool Matches(const Object& object) const;

  // Visits the selected objects whose keys come after `after`, in order. A brief scan stops early
  // rather than hold up a loop, and then returns the last key that it looked at.
  std::optional<std::string_view> Scan(const State& state, std::string_view after,
                                       Tree::Visitor visit, Pace pace = Pace::kUnhurried) const;

 private:
  ResourcePtr resource_;
  std::string namespace_name_;
  std::string prefix_;
  Selector labels_;
  Selector fields_;
  bool withholds_redacted_ = false;
};

struct ListOptions {
  static absl::StatusOr<ListOptions> Of(const Url& url, bool is_watch);

  Revision revision = 0;  // 0 if any will do.
  bool is_exact = false;
  int64_t limit = 0;
  std::string continue_token;
  std::optional<int64_t> timeout_seconds;
  std::optional<bool> sends_initial_events;
  bool allows_bookmarks = false;
};

// Fails with the API's 504 if a client asks for a state that is not older than one to come.
absl::Status CheckReached(Revision asked, Revision newest);

}  // namespace muster
