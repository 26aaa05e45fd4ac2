#include "store/patch/patch.h"

namespace muster {

Json MergePatch(Json target, const Json& patch) {
  if (!patch.is_object()) return patch;
  Json::Members members = target.TakeMembers();
  Json::Members merged;
  ZipMembers(members, patch.members(),
             [&](const std::string& key, Json* value, const Json* change) {
               if (change == nullptr) {
                 merged.emplace_back(key, std::move(*value));
               } else if (!change->is_null()) {
                 merged.emplace_back(
                     key, MergePatch(value != nullptr ? std::move(*value) : Json(), *change));
               }
             });
  return Json::Object(std::move(merged));
}

}  // namespace muster
