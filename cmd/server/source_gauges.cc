#include "cmd/server/source_gauges.h"

#include <limits>

namespace muster {

std::vector<Gauge> SourceGauges(const std::vector<SourceListing>& sources, Uptime now) {
  Gauge ages{"muster_minion_source_age_seconds", "Since the source's last complete listing."};
  Gauge failures{"muster_minion_source_failing", "1 if its last listing failed for this reason."};
  for (const auto& [source, listing] : sources) {
    ages.samples.push_back({{{"source", source}},
                            listing.minions != nullptr
                                ? std::chrono::duration<double>(now - listing.listed_at).count()
                                : std::numeric_limits<double>::infinity()});
    const std::string_view cause = listing.error.ok()                       ? ""
                                   : absl::IsUnavailable(listing.error)     ? "outage"
                                   : absl::IsUnauthenticated(listing.error) ? "credentials"
                                                                            : "settings";
    for (const char* reason : {"credentials", "outage", "settings"})
      failures.samples.push_back(
          {{{"source", source}, {"reason", reason}}, cause == reason ? 1. : 0.});
  }
  return {ages, failures};
}

}  // namespace muster
