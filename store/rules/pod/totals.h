// The exact sums behind requests.h, for the rules that compare them with bounds.
#pragma once

#include <absl/container/btree_map.h>

#include "store/rules/pod/requests.h"
#include "store/value/millis.h"

namespace muster {

using PodTotals = absl::btree_map<std::string_view, Millis>;  // The names point into the pod.

PodTotals RequestTotalsOf(const corev1::Pod& pod, RequestRules rules = {});
PodTotals LimitTotalsOf(const corev1::Pod& pod, RequestRules rules = {});

}  // namespace muster
