// Puts what a cloud knows of a machine into its Node. Each returns whether that changed anything.
#pragma once

#include "controller/minion/machine.h"

namespace muster {

namespace corev1 {
class Node;
}

// The labels and the provider ID.
bool SetIdentity(corev1::Node& node, const Machine& machine);

// The addresses and the system information, which are part of the status.
bool SetParticulars(corev1::Node& node, const Machine& machine);

}  // namespace muster
