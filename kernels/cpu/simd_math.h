// Transcendental functions on the vectors of simd.h.
#pragma once

#include "kernels/cpu/simd.h"

MLC_SIMD_BEGIN

/// exp(x) = `power` * exp(`rest`), where `rest` is at most log(2) / 2 in size.
struct ReducedExponent {
  Floats power, rest;
};

/// For `x` from -88 to 89.
MLC_INLINE ReducedExponent reduceExponent(Floats x) {
  // Adding this rounds to n, and leaves the exponent of 2^n in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  Floats rounded = multiplyAdd(x, splat(1.44269504F), splat(kRounder)), n = rounded - kRounder;
  // log(2) in two parts, of which the first is short enough for an exact product.
  return {Floats(Ints(rounded) << 23),
          multiplyAdd(n, splat(2.12194440e-4F), multiplyAdd(n, splat(-0.693359375F), x))};
}

/// `exp` of several vectors, in place. Taken together they hide each other's long chains of steps.
template <int Count>
MLC_INLINE void expEach(Floats (&x)[Count]) {
  ReducedExponent reduced[Count];
#pragma unroll
  for (int at = 0; at < Count; ++at) {
    Floats raised = x[at] < -88.0F ? splat(-88) : x[at];
    reduced[at] = reduceExponent(raised > 89.0F ? splat(89) : raised);
    x[at] = splat(0.00829030631F);
  }
  constexpr float kTerms[] = {0.0418979768F, 0.166676366F, 0.499991492F, 0.999999707F, 1};
#pragma unroll
  for (float term : kTerms)
#pragma unroll
    for (int at = 0; at < Count; ++at)
      x[at] = multiplyAdd(reduced[at].rest, x[at], splat(term));
#pragma unroll
  for (int at = 0; at < Count; ++at)
    x[at] *= reduced[at].power;
}

/// Within 3 units in the last place. It is 0 below -87.7 and infinite above 88.3, and keeps a NaN.
MLC_INLINE Floats exp(Floats x) {
  Floats one[] = {x};
  expEach(one);
  return one[0];
}

MLC_INLINE Floats sigmoid(Floats x) { return 1 / (1 + exp(-x)); }

/// From exp(-2|x|) - 1, which is computed without cancelling, so it is as precise near 0.
MLC_INLINE Floats tanh(Floats x) {
  constexpr int32_t kSign = INT32_MIN;
  auto exponent = Floats(Ints(x + x) | kSign);
  auto [power, r] = reduceExponent(exponent < -88.0F ? splat(-88) : exponent);
  Floats series = multiplyAdd(r, splat(0.00139403215F), splat(0.00836656243F));
  series = multiplyAdd(r, series, splat(0.0416663662F));
  series = multiplyAdd(r, series, splat(0.166665435F));
  series = multiplyAdd(r, series, splat(0.5F));
  Floats lessOne = multiplyAdd(multiplyAdd(r * r, series, r), power, power - 1);
  return Floats((Ints(lessOne / (lessOne + 2)) & ~kSign) | (Ints(x) & kSign));
}

MLC_SIMD_END
