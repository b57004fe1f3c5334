// The two graphs that cuDNN recognizes as flash attention. It matches their very operations, so a
// graph that only computes the same may find no engine.
#pragma once

#include "kernels/cuda/device/flash_operands.h"
#include "kernels/cuda/flash/fusion.h"

namespace mlc::cuda {

/// The unique ids of the tensors that need a pointer.
enum FlashTensor : uint8_t {
  kQuery,
  kKey,
  kValue,
  kOutput,
  kQueryGrad,
  kKeyGrad,
  kValueGrad,
  kOutputGrad,
  kBias,
  kLogSums,
  kMeans, ///< Like `kLogSums`. The gradient writes it, and reads it again.
  kScale,
  kOne,
  kMinusInfinity,
  kFlashTensorCount,
};

Fusion flashForward(const FlashSizes &sizes);
Fusion flashGradient(const FlashSizes &sizes);

} // namespace mlc::cuda
