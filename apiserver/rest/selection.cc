#include "apiserver/rest/selection.h"

#include "store/base/text.h"
#include "store/log/redaction.h"
#include "store/state/index.h"

namespace muster {

absl::StatusOr<Selection> Selection::Of(const Call& call) {
  Selection selection;
  selection.resource_ = call.target.resource;
  selection.namespace_name_ = call.target.namespace_name;
  selection.withholds_redacted_ = call.withholds_redacted;
  selection.prefix_ = selection.resource_->Prefix(selection.namespace_name_);
  ASSIGN_OR_RETURN(selection.labels_, Selector::ParseLabels(call.url.Get("labelSelector")));
  ASSIGN_OR_RETURN(const Selector fields, Selector::ParseFields(call.url.Get("fieldSelector")));
  std::vector<Requirement> requirements = fields.requirements();
  for (const Requirement& requirement : requirements) {
    if (selection.resource_->FindSelectable(requirement.key) == nullptr)
      return BadInput("field label not supported: {}", requirement.key);
  }
  if (!call.target.name.empty())
    requirements.push_back({"metadata.name", Requirement::Operator::kEquals, {call.target.name}});
  selection.fields_ = Selector(std::move(requirements));
  return selection;
}

bool Selection::Matches(const Object& object) const {
  if (!object.key.starts_with(prefix_) || (withholds_redacted_ && IsRedactedSecret(object)))
    return false;
  return labels_.MatchesWith([&](std::string_view key) { return object.metadata().Label(key); }) &&
         fields_.MatchesWith([&](std::string_view key) {
           return resource_->FindSelectable(key)->value_in(object.bytes);
         });
}

std::optional<std::string_view> Selection::Scan(const State& state, std::string_view after,
                                                Tree::Visitor visit, Pace pace) const {
  constexpr size_t kBytesOfBriefScan = size_t{2} << 20;
  constexpr size_t kBytesPerLook = 512;
  size_t seen_bytes = 0;
  std::optional<std::string_view> stopped_at;
  const auto visit_selected = [&](const ObjectPtr& object) {
    if (Matches(*object) && !visit(object)) return false;
    seen_bytes += kBytesPerLook + object->bytes.size();
    if (pace == Pace::kBrief && seen_bytes > kBytesOfBriefScan) stopped_at = object->key;
    return !stopped_at;
  };
  if (!name().empty() && resource_->is_namespaced != namespace_name_.empty()) {
    const ObjectPtr& only =
        state.Find(Key{resource_->storage_name, namespace_name_, name()}.ToString());
    if (only != nullptr && only->key > after) visit_selected(only);
  } else if (!node().empty() && resource_->storage_name == kPods) {
    state.ScanTerm(PodsOnNode(node()), prefix_, after, visit_selected);
  } else {
    state.Scan(prefix_, after, visit_selected);
  }
  return stopped_at;
}

absl::StatusOr<ListOptions> ListOptions::Of(const Url& url, bool is_watch) {
  ListOptions options{.continue_token = std::string(url.Get("continue")),
                      .allows_bookmarks = url.Flag("allowWatchBookmarks")};
  ASSIGN_OR_RETURN(const auto limit, url.Integer("limit"));
  ASSIGN_OR_RETURN(const auto revision, url.Integer("resourceVersion"));
  ASSIGN_OR_RETURN(options.timeout_seconds, url.Integer("timeoutSeconds"));
  if (revision.value_or(0) < 0) return BadInput("resourceVersion must not be negative");
  options.limit = std::max<int64_t>(limit.value_or(0), 0);
  options.revision = revision.value_or(0);
  if (url.Has("sendInitialEvents")) options.sends_initial_events = url.Flag("sendInitialEvents");

  std::vector<Cause> causes;
  const Path root(causes);
  const Path at = root["resourceVersionMatch"];
  const std::string_view match = url.Get("resourceVersionMatch");
  if (!match.empty() && !options.continue_token.empty())
    at.Forbidden("resourceVersionMatch is forbidden when continue is provided");
  if (is_watch) {
    if (options.sends_initial_events && match != "NotOlderThan")
      at.Forbidden("sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
    if (!match.empty() && !options.sends_initial_events)
      at.Forbidden(
          "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided");
    if (!match.empty()) at.OneOf(match, {"NotOlderThan"});
  } else {
    if (options.sends_initial_events)
      root["sendInitialEvents"].Forbidden("sendInitialEvents is forbidden for list");
    if (!match.empty() && !revision)
      at.Forbidden("resourceVersionMatch is forbidden unless resourceVersion is provided");
    if (match == "Exact" && revision == 0)
      at.Forbidden(R"(resourceVersionMatch "exact" is forbidden for resourceVersion "0")");
    at.OneOf(match, {"Exact", "NotOlderThan", ""});
  }
  if (!causes.empty()) return Invalid({"meta.k8s.io", "ListOptions", ""}, causes);
  // The first page at a given version is exact, as it was before resourceVersionMatch existed.
  options.is_exact =
      options.revision > 0 && (match == "Exact" || (match.empty() && options.limit > 0));
  return options;
}

absl::Status CheckReached(Revision asked, Revision newest) {
  if (asked <= newest) return absl::OkStatus();
  return ApiError(
      504, "Timeout",
      fmt::format("Timeout: Too large resource version: {}, current: {}", asked, newest), {},
      {{"ResourceVersionTooLarge", "Too large resource version", ""}});
}

}  // namespace muster
