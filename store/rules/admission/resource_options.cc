#include "store/rules/admission/resource_options.h"

#include <array>

#include "store/base/text.h"
#include "store/schema/proto/resource_admission.pb.h"
#include "store/write/request.h"

namespace muster {
namespace {

struct RatioName {
  std::string_view name;
  int OverrideRatios::*member;
  int most;
};

constexpr auto kRatios = std::to_array<RatioName>({
    {"memoryRequestToLimitPercent", &OverrideRatios::memory_request_to_limit, 100},
    {"limitCPUToMemoryPercent", &OverrideRatios::limit_cpu_to_memory, 100'000},
    {"cpuRequestToLimitPercent", &OverrideRatios::cpu_request_to_limit, 100},
    {"cpuRequestToRequestPercent", &OverrideRatios::cpu_request_to_request, 100},
});

}  // namespace

absl::StatusOr<OverrideRatios> OverrideRatios::Parse(std::string_view list) {
  OverrideRatios ratios;
  for (const std::string_view entry : Split(list, ',')) {
    const auto [name, text] = Cut(Trim(entry), '=');
    const auto* ratio = std::ranges::find(kRatios, name, &RatioName::name);
    if (ratio == kRatios.end()) {
      std::vector<std::string_view> names;
      std::ranges::transform(kRatios, std::back_inserter(names), &RatioName::name);
      return BadInput("{} is not one of {}", Quoted(name), Join(names, ", "));
    }
    const int percent = ParseInteger<int>(text).value_or(-1);
    if (percent < 0 || percent > ratio->most)
      return BadInput("{} must be a whole number from 0 to {}", name, ratio->most);
    ratios.*ratio->member = percent;
  }
  return ratios;
}

Key ResourceOptionsKey() { return KeyOf<internal::ResourceAdmission>("", "cluster"); }

std::optional<Request> RequestToSettle(const ResourceOptions& options, const State& state) {
  const ObjectPtr& stored = state.Find(ResourceOptionsKey().ToString());
  if (!options.sets_initial && options.ratios == OverrideRatios())
    return stored != nullptr ? std::optional(DeleteRequest(*stored)) : std::nullopt;
  internal::ResourceAdmission settings;
  settings.mutable_metadata()->set_name(std::string(ResourceOptionsKey().name));
  settings.set_initial_percentile(options.sets_initial ? options.initial_percentile : 0);
  settings.set_initial_within_namespace(options.initial_within_namespace);
  settings.set_memory_request_to_limit_percent(options.ratios.memory_request_to_limit);
  settings.set_limit_cpu_to_memory_percent(options.ratios.limit_cpu_to_memory);
  settings.set_cpu_request_to_limit_percent(options.ratios.cpu_request_to_limit);
  settings.set_cpu_request_to_request_percent(options.ratios.cpu_request_to_request);
  return stored != nullptr ? UpdateRequest(settings) : CreateRequest(settings);
}

}  // namespace muster
