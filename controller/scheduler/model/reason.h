// Why a node cannot take a pod. A reason is data, and becomes text only on request.
#pragma once

#include <bit>
#include <cstdint>

namespace muster {

// In the order of the filters. A node gets the reasons of the first filter that rejects it.
enum class Reason : uint8_t {
  kPodRefused,  // As a whole, whatever the node.
  kNotNamed,
  kCordoned,
  kTainted,
  kNotEnforced,
  kNotSelected,
  kPortTaken,
  kNoRoom,
  kDiskTaken,
  kClaimTaken,
  kTooManyVolumes,
  kVolumeNodeAffinity,
  kNoVolumeToBind,
  kNoStorageCapacity,
  kVolumeMissing,
  kVolumeZone,
  kSpreadLabelMissing,
  kSpreadSkew,
  kPodAffinity,
  kPodAntiAffinity,
  kRepelled,
};

class Reasons {
 public:
  Reasons() = default;
  Reasons(Reason reason) { Add(reason); }  // NOLINT(google-explicit-constructor): a set of one.

  void Add(Reason reason) { bits_ |= Bit(reason); }
  bool Has(Reason reason) const { return (bits_ & Bit(reason)) != 0; }
  bool empty() const { return bits_ == 0; }
  Reason first() const { return static_cast<Reason>(std::countr_zero(bits_)); }

  Reasons Among(Reasons others) const {
    others.bits_ &= bits_;
    return others;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint32_t rest = bits_; rest != 0; rest &= rest - 1)
      visit(static_cast<Reason>(std::countr_zero(rest)));
  }

 private:
  static uint32_t Bit(Reason reason) { return uint32_t{1} << static_cast<int>(reason); }

  uint32_t bits_ = 0;
};

}  // namespace muster
