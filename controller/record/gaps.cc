#include "controller/record/gaps.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/recording.h"
#include "store/value/timestamp.h"

namespace muster::record {

Json DescribeGaps(const State& state) {
  std::vector<ObjectPtr> objects = state.List(Concat(kGaps, "/"));
  std::ranges::sort(objects, {}, &Object::revision);
  Json::Array gaps;
  for (const ObjectPtr& object : objects) {
    const auto gap = Parse<internal::Gap>(object->bytes);
    gaps.push_back(Json::Object({
        {"kind", object->name()},
        {"revision", object->revision},
        {"reason", gap.reason()},
        {"count", gap.count()},
        {"since", gap.has_since() ? Json(FormatSeconds(TimeOf(gap.since()))) : Json()},
        {"noticed", FormatSeconds(TimeOf(gap.metadata().creation_timestamp()))},
    }));
  }
  return gaps;
}

}  // namespace muster::record
