// The cells of recurrent layers, with one unit for each thread.
#pragma once

#include "kernels/cuda/device/vectors.h"
#include "kernels/recurrence.h"
#include "runtime/device/cuda/grid.h"

namespace mlc::cuda {

using Number = float;

struct Lanes {
  MLC_INLINE float read(const float *from) const { return *from; }
  MLC_INLINE void write(float *to, float value) const { *to = value; }
  MLC_INLINE static void prefetch(const float *from) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"((const __gpu_global float *)from));
  }
};

MLC_INLINE float multiplyAdd(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

/// `1 / (1 + exp(scale * x))`. Both instructions are within two units in the last place.
MLC_INLINE float logistic(float x, float scale) {
  constexpr float kLog2OfE = 1.44269504F;
  return __nvvm_rcp_approx_ftz_f(1 + __nvvm_ex2_approx_ftz_f(scale * kLog2OfE * x));
}

MLC_INLINE float sigmoid(float x) { return logistic(x, -1); }

/// Near 0 the difference would cancel, so a fitted polynomial serves there.
MLC_INLINE float tanh(float x) {
  float square = x * x, rest = multiplyAdd(0.0165026821F, square, -0.0527119152F);
  rest = multiplyAdd(multiplyAdd(rest, square, 0.133214906F), square, -0.333329916F);
  float near = multiplyAdd(rest, square * x, x), far = multiplyAdd(-2, logistic(x, 2), 1);
  return square < 0.55F * 0.55F ? near : far;
}

#include "kernels/cells.inc"

} // namespace mlc::cuda
