// Winograd's F(4x4, 3x3). A tile of 4x4 outputs is A'[(G g G') . (B' d B)]A, for the filter g and
// the 6x6 inputs d: 36 multiplications, where the plain sums take 144.
//
// The polynomials are taken at 0, +-p, +-q and infinity. With p and q near 1/sqrt(2) and sqrt(2),
// the error is a few times smaller than with the customary 1 and 2.
#pragma once

#include "kernels/cpu/simd.h"

MLC_SIMD_BEGIN
namespace winograd {

inline constexpr int kTaps = 3, kOutputs = 4, kInputs = 6, kPoints = kInputs * kInputs;

inline constexpr float kP = 0.625F, kQ = 1.5F, kPP = kP * kP, kQQ = kQ * kQ;
/// The denominators of Lagrange's polynomials, inverted.
inline constexpr float kScale0 = 1 / (kPP * kQQ), kScaleP = 1 / (2 * kPP * (kPP - kQQ)),
                       kScaleQ = 1 / (2 * kQQ * (kQQ - kPP));

MLC_INLINE Floats addScaled(Floats sum, float scale, Floats x) {
  return multiplyAdd(splat(scale), x, sum);
}

/// `even +- point * odd`.
MLC_INLINE void atBothSigns(Floats even, float point, Floats odd, Floats *to) {
  to[0] = addScaled(even, point, odd);
  to[1] = multiplyAdd(-splat(point), odd, even);
}

/// B'.
struct FromInput {
  static constexpr int kFrom = kInputs, kTo = kInputs;
  MLC_INLINE static void apply(const Floats *d, Floats *to) {
    Floats evenP = addScaled(d[4], -kQQ, d[2]), oddP = addScaled(d[3], -kQQ, d[1]);
    Floats evenQ = addScaled(d[4], -kPP, d[2]), oddQ = addScaled(d[3], -kPP, d[1]);
    to[0] = addScaled(evenP, -kPP, addScaled(d[2], -kQQ, d[0]));
    atBothSigns(evenP, kP, oddP, to + 1);
    atBothSigns(evenQ, kQ, oddQ, to + 3);
    to[5] = addScaled(addScaled(d[5], -kQQ, d[3]), -kPP, oddP);
  }
};

/// G.
struct FromFilter {
  static constexpr int kFrom = kTaps, kTo = kInputs;
  MLC_INLINE static void apply(const Floats *g, Floats *to) {
    to[0] = kScale0 * g[0];
    atBothSigns(kScaleP * addScaled(g[0], kPP, g[2]), kScaleP * kP, g[1], to + 1);
    atBothSigns(kScaleQ * addScaled(g[0], kQQ, g[2]), kScaleQ * kQ, g[1], to + 3);
    to[5] = g[2];
  }
};

/// A'.
struct ToOutput {
  static constexpr int kFrom = kInputs, kTo = kOutputs;
  MLC_INLINE static void apply(const Floats *m, Floats *to) {
    Floats evenP = m[1] + m[2], oddP = m[1] - m[2], evenQ = m[3] + m[4], oddQ = m[3] - m[4];
    to[0] = m[0] + evenP + evenQ;
    to[1] = addScaled(kP * oddP, kQ, oddQ);
    to[2] = addScaled(kPP * evenP, kQQ, evenQ);
    to[3] = addScaled(addScaled(m[5], kPP * kP, oddP), kQQ * kQ, oddQ);
  }
};

/// A, for the filter's gradient: G'[(B' d B) . (A y A')]G, where y is the output's gradient.
struct FromOutput {
  static constexpr int kFrom = kOutputs, kTo = kInputs;
  MLC_INLINE static void apply(const Floats *y, Floats *to) {
    to[0] = y[0];
    atBothSigns(addScaled(y[0], kPP, y[2]), kP, addScaled(y[1], kPP, y[3]), to + 1);
    atBothSigns(addScaled(y[0], kQQ, y[2]), kQ, addScaled(y[1], kQQ, y[3]), to + 3);
    to[5] = y[3];
  }
};

/// G'.
struct ToFilter {
  static constexpr int kFrom = kInputs, kTo = kTaps;
  MLC_INLINE static void apply(const Floats *m, Floats *to) {
    Floats evenP = kScaleP * (m[1] + m[2]), evenQ = kScaleQ * (m[3] + m[4]);
    to[0] = addScaled(evenP + evenQ, kScale0, m[0]);
    to[1] = addScaled(kScaleP * kP * (m[1] - m[2]), kScaleQ * kQ, m[3] - m[4]);
    to[2] = addScaled(addScaled(m[5], kPP, evenP), kQQ, evenQ);
  }
};

/// Along both axes of a square, whose places `read(place)` and `write(place, value)` number by
/// rows.
template <typename Transform>
MLC_INLINE void transform(auto &&read, auto &&write) {
  constexpr int kFrom = Transform::kFrom, kTo = Transform::kTo;
  Floats rows[kFrom][kTo], before[kFrom], after[kTo];
#pragma unroll
  for (int row = 0; row < kFrom; ++row) {
#pragma unroll
    for (int column = 0; column < kFrom; ++column) [[clang::always_inline]]
      before[column] = read(row * kFrom + column);
    Transform::apply(before, rows[row]);
  }
#pragma unroll
  for (int column = 0; column < kTo; ++column) {
#pragma unroll
    for (int row = 0; row < kFrom; ++row)
      before[row] = rows[row][column];
    Transform::apply(before, after);
#pragma unroll
    for (int row = 0; row < kTo; ++row) [[clang::always_inline]]
      write(row * kTo + column, after[row]);
  }
}

} // namespace winograd
MLC_SIMD_END
