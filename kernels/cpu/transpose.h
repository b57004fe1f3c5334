#pragma once

#include "kernels/cpu/simd.h"

#include <utility>

MLC_SIMD_BEGIN

/// Swaps the odd runs of `Run` lanes of `upper` with the even ones of `lower`.
template <int Run, int... Lane>
MLC_INLINE void swapRuns(Floats &upper, Floats &lower, std::integer_sequence<int, Lane...>) {
  Floats even = __builtin_shufflevector(upper, lower, (Lane & Run ? kLanes + Lane - Run : Lane)...);
  lower = __builtin_shufflevector(upper, lower, (Lane & Run ? kLanes + Lane : Lane + Run)...);
  upper = even;
}

template <int Run = kLanes / 2>
MLC_INLINE void transposeSquare(Floats (&square)[kLanes]) {
#pragma unroll
  for (int row = 0; row < kLanes; ++row)
    if ((row & Run) == 0)
      swapRuns<Run>(square[row], square[row + Run], std::make_integer_sequence<int, kLanes>());
  if constexpr (Run > 1)
    transposeSquare<Run / 2>(square);
}

/// Takes a matrix from `read(row, column, count)` and gives its transpose to `write(column, row,
/// vector, count)`, a vector at a time. Each `count` is as `load` and `store` take it, and the
/// lanes beyond it are zero.
void transpose(int64_t rows, int64_t columns, auto &&read, auto &&write) {
  auto move = [&](int64_t row, int64_t column, auto height, auto width) {
    Floats square[kLanes];
#pragma unroll
    for (int down = 0; down < kLanes; ++down) [[clang::always_inline]]
      square[down] = down < height ? read(row + down, column, width) : Floats{};
    transposeSquare(square);
#pragma unroll
    for (int across = 0; across < kLanes; ++across)
      if (across < width) [[clang::always_inline]]
        write(column + across, row, square[across], height);
  };
  constexpr std::integral_constant<int64_t, kLanes> kWhole;
  for (int64_t row = 0; row < rows; row += kLanes)
    for (int64_t column = 0; column < columns; column += kLanes)
      if (rows - row >= kLanes && columns - column >= kLanes)
        move(row, column, kWhole, kWhole);
      else
        move(row, column, rows - row, columns - column);
}

MLC_SIMD_END
