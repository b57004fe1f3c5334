// Transcendental functions on the vectors of simd.h.
#pragma once

#include "kernels/cpu/simd.h"

MLC_SIMD_BEGIN

/// Within 3 units in the last place. It is 0 below -87.7 and infinite above 88.3, and keeps a NaN.
MLC_INLINE Floats exp(Floats x) {
  x = x < -88.0F ? splat(-88) : x;
  x = x > 89.0F ? splat(89) : x;
  // exp(x) = 2^n exp(r). Adding this rounds to n, and leaves the exponent of 2^n in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  Floats rounded = multiplyAdd(x, splat(1.44269504F), splat(kRounder)), n = rounded - kRounder;
  auto power = Floats(Ints(rounded) << 23);
  // log(2) in two parts, of which the first is short enough for an exact product.
  Floats r = multiplyAdd(n, splat(2.12194440e-4F), multiplyAdd(n, splat(-0.693359375F), x));
  Floats series = multiplyAdd(r, splat(0.00829030631F), splat(0.0418979768F));
  series = multiplyAdd(r, series, splat(0.166676366F));
  series = multiplyAdd(r, series, splat(0.499991492F));
  series = multiplyAdd(r, series, splat(0.999999707F));
  return multiplyAdd(r, series, splat(1)) * power;
}

MLC_SIMD_END
