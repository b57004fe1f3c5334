// What a model may hold: well above real use, and low enough that no size overflows.
// docs/limits.md states the limits.
#pragma once

#include <cstdint>

namespace mlc::frontend {

inline constexpr int64_t kMaxFileBytes = int64_t{64} << 20;
inline constexpr int64_t kMaxJsonValues = 2'000'000;
inline constexpr int64_t kMaxNesting = 100;
/// Bounds the layers, and also their calls.
inline constexpr int64_t kMaxLayers = 10'000;
inline constexpr int64_t kMaxMetrics = 100;            ///< For one output.
inline constexpr int64_t kMaxThresholds = 100'000;     ///< Of an AUC.
inline constexpr int64_t kMaxLogValues = 100;          ///< Of one metric.
inline constexpr int64_t kMaxOverlapClasses = 100'000; ///< Of an IoU.
inline constexpr int64_t kMaxMuonSteps = 100;
inline constexpr int64_t kMaxRank = 8;
/// Of one axis.
inline constexpr int64_t kMaxLength = INT32_MAX;
/// Of one weight, or of one tensor for a whole batch.
inline constexpr int64_t kMaxElements = int64_t{1} << 34;

} // namespace mlc::frontend
