// The innermost loops of every matrix product: a tile of sums that stays in registers.
#pragma once

#include "kernels/cpu/simd.h"

#include <type_traits>

MLC_SIMD_BEGIN

/// The largest tile that leaves registers for its factors.
inline constexpr int kTileRows = 6, kTileVectors = kLanes == 16 ? 4 : 2;
inline constexpr int64_t kTileColumns = kTileVectors * kLanes;

/// [rows, depth]. It is read one number at a time, so any strides will do.
struct LeftFactor {
  const float *data;
  int64_t rowStride, depthStride = 1;
};

/// [depth, columns], whose columns are adjacent.
struct RightFactor {
  const float *data;
  int64_t depthStride;
};

template <int Rows, int Vectors>
struct Tile {
  Floats sums[Rows][Vectors] = {};

  /// Adds `left * right`, in the order of the depth. Reads only `columns` of `right`.
  MLC_INLINE void accumulate(LeftFactor left, RightFactor right, int64_t depth,
                             int64_t columns = Vectors * kLanes) {
#pragma unroll 2
    for (int64_t step = 0; step < depth; ++step) {
      Floats factors[Vectors];
#pragma unroll
      for (int vector = 0; vector < Vectors; ++vector)
        factors[vector] = load(right.data + vector * kLanes, columns - vector * kLanes);
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        Floats factor = splat(left.data[row * left.rowStride]);
#pragma unroll
        for (int vector = 0; vector < Vectors; ++vector)
          sums[row][vector] = multiplyAdd(factor, factors[vector], sums[row][vector]);
      }
      left.data += left.depthStride;
      right.data += right.depthStride;
    }
  }

  /// Calls `visit(row, column, sums)` for each vector, with a reference to it.
  MLC_INLINE void forEach(auto &&visit) {
#pragma unroll
    for (int row = 0; row < Rows; ++row)
#pragma unroll
      for (int vector = 0; vector < Vectors; ++vector) [[clang::always_inline]]
        visit(row, vector * kLanes, sums[row][vector]);
  }
};

/// Calls `work` with `count`, which is in [1, Most], as a `std::integral_constant`.
template <int Most>
MLC_INLINE void withConstant(int64_t count, auto &&work) {
  if (Most == 1 || count == Most)
    work(std::integral_constant<int, Most>());
  else if constexpr (Most > 1)
    withConstant<Most - 1>(count, work);
}

/// One thread's product of factors that are in its cache. Each vector of the result goes to
/// `finish(row, column, sums, count)`, where only `count` lanes are columns of the result, as
/// `store` takes it. Rows do not affect each other, and a sum's bits do not depend on its place.
void multiply(int64_t rows, int64_t columns, int64_t depth, LeftFactor left, RightFactor right,
              auto &&finish) {
  auto multiplyStrip = [&]<int Vectors, bool IsWhole>(int64_t column) {
    int64_t width = IsWhole ? Vectors * kLanes : columns - column;
    for (int64_t row = 0; row < rows; row += kTileRows)
      withConstant<kTileRows>(rows - row < kTileRows ? rows - row : kTileRows, [&](auto height) {
        Tile<height, Vectors> tile;
        tile.accumulate({left.data + row * left.rowStride, left.rowStride, left.depthStride},
                        {right.data + column, right.depthStride}, depth,
                        IsWhole ? Vectors * kLanes : width);
        tile.forEach([&](int64_t down, int64_t across, Floats sums) {
          [[clang::always_inline]] finish(row + down, column + across, sums,
                                          IsWhole ? kLanes : width);
        });
      });
    return width;
  };
  int64_t column = 0;
  while (columns - column >= kTileColumns)
    column += multiplyStrip.template operator()<kTileVectors, true>(column);
  if constexpr (kTileVectors > 2)
    if (columns - column >= 2 * kLanes)
      column += multiplyStrip.template operator()<2, true>(column);
  for (; column < columns; column += kLanes)
    multiplyStrip.template operator()<1, false>(column);
}

MLC_SIMD_END
