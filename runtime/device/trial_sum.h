// A misconfigured interconnect can lose data without any error, so at start-up all who exchange
// over one sum known values.
#pragma once

#include "runtime/device/timeline.h"

#include <algorithm>
#include <span>

namespace mlc {

inline constexpr int64_t kTrialCount = 1 << 14, kTrialBytes = kTrialCount * sizeof(uint32_t);

/// What the device or task with these replicas contributes.
inline std::vector<uint32_t> trialValues(const ReplicaRange &owner) {
  std::vector<uint32_t> values(kTrialCount);
  for (int64_t index = 0; index < kTrialCount; ++index)
    values[index] = static_cast<uint32_t>((index + 1) * (2 * owner.first + 1) * 0x9e3779b9);
  return values;
}

inline bool isTrialSum(std::vector<uint32_t> sum, std::span<const ReplicaRange> owners) {
  for (const ReplicaRange &owner : owners)
    std::ranges::transform(sum, trialValues(owner), sum.begin(), std::minus());
  return std::ranges::count(sum, 0) == kTrialCount;
}

} // namespace mlc
