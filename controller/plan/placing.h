#pragma once

#include <span>
#include <vector>

#include "controller/plan/site.h"
#include "controller/scheduler/decide/draft.h"

namespace muster {

// Places waiting pods of the site in `draft`, in the order that the live scheduler would, and
// returns those that are left. Their revisions must differ, and none may preempt.
std::vector<ClassifiedPod> PlaceAll(Site& site, Draft& draft, std::span<const ClassifiedPod> pods,
                                    std::string_view doing);

}  // namespace muster
