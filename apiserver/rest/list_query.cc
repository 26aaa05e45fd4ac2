#include "apiserver/rest/list_query.h"

#include <absl/strings/escaping.h>

#include "store/base/text.h"
#include "store/extend/conversion.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {

absl::StatusOr<ListQuery::Bookmark> ListQuery::Bookmark::Decode(const std::string& token,
                                                                std::string_view prefix) {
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

std::string ListQuery::Bookmark::Encode() const {
  return absl::WebSafeBase64Escape(fmt::format("{} {} {}", revision, remaining, last_key));
}

absl::StatusOr<ListQuery> ListQuery::Of(const Call& call) {
  ListQuery query;
  query.format_ = call.format;
  ASSIGN_OR_RETURN(query.selection_, Selection::Of(call));
  ASSIGN_OR_RETURN(query.options_, ListOptions::Of(call.url, false));
  const ListOptions& options = query.options_;
  if (options.is_exact) query.start_.revision = options.revision;
  if (options.continue_token.empty()) return query;
  if (options.revision != 0)
    return BadInput("specifying resource version is not allowed when using continue");
  ASSIGN_OR_RETURN(query.start_, Bookmark::Decode(options.continue_token, query.prefix()));
  return query;
}

absl::StatusOr<std::optional<ListQuery::Page>> ListQuery::Answer(const State& state,
                                                                 Pace pace) const {
  RETURN_IF_ERROR(CheckReached(options_.revision, state.revision()));

  std::vector<ObjectPtr> items;
  int64_t more = 0;
  const bool counts = !selection_.has_selectors() && start_.remaining == 0;
  const auto take = [&](const ObjectPtr& object) {
    options_.limit == 0 || std::ssize(items) < options_.limit ? items.push_back(object)
                                                              : void(++more);
    return more == 0 || counts;
  };
  if (selection_.Scan(state, start_.last_key, take, pace)) return std::nullopt;
  if (selection_.resource().custom != nullptr) {
    for (const ObjectPtr& item : items) RETURN_IF_ERROR(CheckHasView(selection_.resource(), *item));
  }

  metav1::ListMeta metadata;
  metadata.set_resource_version(std::to_string(state.revision()));
  if (more > 0) {
    const int64_t remaining = selection_.has_selectors() ? 0
                              : counts                   ? more
                                       : std::max(start_.remaining - std::ssize(items), more);
    metadata.set_continue_(Bookmark{state.revision(), remaining, items.back()->key}.Encode());
    if (remaining > 0) metadata.set_remaining_item_count(remaining);
  }
  return Page{ListResponse(format_, selection_.resource(), metadata, std::move(items)), more > 0};
}

}  // namespace muster
