#include "store/state/recording.h"

#include "store/schema/proto/internal.pb.h"

namespace muster {

std::string_view RecordedFrom(const State& state) {
  const ObjectPtr& settings = state.Find("settings.muster//cluster");
  return settings != nullptr
             ? BytesAt(settings->bytes, {internal::Settings::kRecordedFromFieldNumber})
             : std::string_view();
}

}  // namespace muster
