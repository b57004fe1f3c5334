// Reads and writes attention's heads, four numbers at a time.
#pragma once

#include "kernels/attention_tensors.h"
#include "kernels/cuda/device/vectors.h"

namespace mlc::cuda {

/// Four numbers of a step from `at` on, with zeros beyond the tensor.
MLC_INLINE Float4 loadQuad(const Steps &steps, int step, int at) {
  int depth = static_cast<int>(steps.depth);
  Float4 quad = {};
  if (step >= static_cast<int>(steps.count) || at >= depth)
    return quad;
  const float *from = steps[step] + at;
  if (depth % 4 == 0)
    return *reinterpret_cast<const Float4 *>(from);
#pragma unroll
  for (int element = 0; element < 4; ++element)
    if (at + element < depth)
      quad[element] = from[element];
  return quad;
}

/// Leaves out what lies beyond the tensor.
MLC_INLINE void storeQuad(const Steps &steps, int step, int at, Float4 quad) {
  int depth = static_cast<int>(steps.depth);
  if (step >= steps.count || at >= depth)
    return;
  if (depth % 4 == 0) {
    *reinterpret_cast<Float4 *>(steps[step] + at) = quad;
    return;
  }
#pragma unroll
  for (int element = 0; element < 4; ++element)
    if (at + element < depth)
      steps[step][at + element] = quad[element];
}

} // namespace mlc::cuda
