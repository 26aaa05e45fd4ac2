#pragma once

#include "store/schema/proto/core_v1.pb.h"

namespace muster {

inline bool Tolerates(const corev1::Toleration& toleration, const corev1::Taint& taint) {
  return (toleration.key().empty() || toleration.key() == taint.key()) &&
         (toleration.effect().empty() || toleration.effect() == taint.effect()) &&
         (toleration.operator_() == "Exists" || toleration.value() == taint.value());
}

}  // namespace muster
