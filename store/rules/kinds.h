// The rules of each kind that has any. The catalog joins them to their names.
#pragma once

#include "store/rules/rules.h"

namespace muster {

const Rules& ConfigMapRules();
const Rules& EventRules();
const Rules& LeaseRules();
const Rules& NamespaceRules();
const Rules& NodeRules();
const Rules& PodRules();
const Rules& PodTemplateRules();
const Rules& PriorityClassRules();
const Rules& ReplicaSetRules();
const Rules& ReplicationControllerRules();
const Rules& SecretRules();
const Rules& ServiceRules();
const Rules& ServiceAccountRules();

}  // namespace muster
