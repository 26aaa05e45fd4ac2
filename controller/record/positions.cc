#include "controller/record/positions.h"

#include "store/base/files.h"
#include "store/codec/json_text.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/internal.pb.h"

namespace muster::record {
namespace {

Json Describe(const Positions& positions) {
  Json kinds = Json::Object();
  for (const auto& [name, position] : positions.kinds) {
    kinds.Slot(name) = Json::Object({{"apiVersion", position.api_version},
                                     {"namespace", position.namespace_name},
                                     {"resourceVersion", position.resource_version},
                                     {"heard", FormatSeconds(position.heard)},
                                     {"fallback", position.is_fallback}});
  }
  return Json::Object({{"revision", positions.revision}, {"kinds", std::move(kinds)}});
}

}  // namespace

absl::Status SavePositions(const std::filesystem::path& file, const Positions& before,
                           const Positions& after) {
  return ReplaceFile(file, ToText(Json::Array{Describe(after), Describe(before)}));
}

absl::StatusOr<Positions> LoadPositions(const std::filesystem::path& file, const Log& log,
                                        Revision newest) {
  // A start may have written Settings since, in the place of a batch that a crash lost.
  Positions positions{newest};
  for (; positions.revision > 0; --positions.revision) {
    ASSIGN_OR_RETURN(const std::optional<Event> last, log.Read(positions.revision));
    if (!last || !last->object->Is(ResourceOf<internal::Settings>().storage_name)) break;
  }
  const Json saved = ParseJson(ReadFile(file).value_or("")).value_or(Json());
  for (const Json& moment : saved.items()) {
    if (moment["revision"].integer() != positions.revision) continue;
    for (const auto& [name, each] : moment["kinds"].members()) {
      positions.kinds[name] = {
          each["apiVersion"].text(), each["namespace"].text(), each["resourceVersion"].text(),
          ParseTime(each["heard"].text()).value_or(WallTime()), each["fallback"].boolean()};
    }
    break;
  }
  return positions;
}

}  // namespace muster::record
