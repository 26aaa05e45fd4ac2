#include "store/state/recording.h"

#include "store/schema/proto/internal.pb.h"
#include "store/state/settings.h"

namespace muster {

std::string_view RecordedFrom(const State& state) {
  const ObjectPtr& settings = state.Find(kSettingsKey);
  return settings != nullptr
             ? BytesAt(settings->bytes, {internal::Settings::kRecordedFromFieldNumber})
             : std::string_view();
}

}  // namespace muster
