#include "apiserver/rest/lister.h"

#include <absl/strings/escaping.h>

#include "store/base/text.h"
#include "store/log/past.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {
namespace {

// A pin keeps objects alive that have since been replaced, so there are few and they are brief.
// A slower client's state is rebuilt from the log.
constexpr size_t kMaxPins = 32;
constexpr Duration kPinLife = std::chrono::seconds(30);

// Where the next page starts. It carries the count so that only the first page has to count.
struct Bookmark {
  static absl::StatusOr<Bookmark> Decode(const std::string& token, std::string_view prefix) {
    std::string text;
    if (absl::WebSafeBase64Unescape(token, &text)) {
      const auto [revision_text, rest] = Cut(text, ' ');
      const auto [remaining_text, key] = Cut(rest, ' ');
      const auto revision = ParseInteger<Revision>(revision_text);
      const auto remaining = ParseInteger<int64_t>(remaining_text);
      if (revision && *revision > 0 && remaining && *remaining >= 0 && key.starts_with(prefix))
        return Bookmark{*revision, *remaining, std::string(key)};
    }
    return BadInput("invalid continue token");
  }

  std::string Encode() const {
    return absl::WebSafeBase64Escape(fmt::format("{} {} {}", revision, remaining, last_key));
  }

  Revision revision = 0;
  int64_t remaining = 0;
  std::string last_key;
};

}  // namespace

absl::StatusOr<std::optional<HttpResponse>> Lister::List(const Call& call, bool may_read_log) {
  ASSIGN_OR_RETURN(const Selection selection, Selection::Of(call));
  ASSIGN_OR_RETURN(const ListOptions options, ListOptions::Of(call.url, false));
  Bookmark start{.revision = options.is_exact ? options.revision : 0};
  if (!options.continue_token.empty()) {
    if (options.revision != 0)
      return BadInput("specifying resource version is not allowed when using continue");
    ASSIGN_OR_RETURN(start, Bookmark::Decode(options.continue_token, selection.prefix()));
  }
  ASSIGN_OR_RETURN(const std::optional<State> state,
                   StateAt(start.revision, selection.prefix(), may_read_log));
  if (!state) return std::nullopt;
  RETURN_IF_ERROR(CheckReached(options.revision, state->revision()));

  std::vector<ObjectPtr> items;
  int64_t more = 0;
  const bool counts = !selection.has_selectors() && start.remaining == 0;
  selection.Scan(*state, start.last_key, [&](const ObjectPtr& object) {
    options.limit == 0 || std::ssize(items) < options.limit ? items.push_back(object)
                                                            : void(++more);
    return more == 0 || counts;
  });

  metav1::ListMeta metadata;
  metadata.set_resource_version(std::to_string(state->revision()));
  if (more > 0) {
    const int64_t remaining = selection.has_selectors() ? 0
                              : counts                  ? more
                                       : std::max(start.remaining - std::ssize(items), more);
    metadata.set_continue_(Bookmark{state->revision(), remaining, items.back()->key}.Encode());
    if (remaining > 0) metadata.set_remaining_item_count(remaining);
    Keep(*state, selection.prefix());
  }
  return ListResponse(call.format, selection.resource(), metadata, std::move(items));
}

// Revision 0 is the newest.
absl::StatusOr<std::optional<State>> Lister::StateAt(Revision revision, const std::string& prefix,
                                                     bool may_read_log) {
  State newest = store_.Snapshot();
  const Uptime now = store_.Now().uptime;
  {
    const std::scoped_lock lock(mutex_);
    while (!pins_.empty() && pins_.front().until < now) pins_.pop_front();
    for (const Pin& pin : pins_) {
      if (pin.state.revision() == revision && prefix.starts_with(pin.prefix)) return pin.state;
    }
  }
  if (revision == 0 || revision == newest.revision()) return newest;
  RETURN_IF_ERROR(CheckReached(revision, newest.revision()));
  if (!may_read_log) return std::nullopt;
  RETURN_IF_ERROR(CheckRecent(store_.log(), revision, newest.revision(), now));
  ASSIGN_OR_RETURN(State past, Rewind(store_.log(), std::move(newest), prefix, revision));
  return past;
}

void Lister::Keep(const State& state, const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(pins_, [&](const Pin& pin) {
        return pin.state.revision() == state.revision() && pin.prefix == prefix;
      }))
    return;
  if (pins_.size() == kMaxPins) pins_.pop_front();
  pins_.push_back({state, prefix, store_.Now().uptime + kPinLife});
}

}  // namespace muster
