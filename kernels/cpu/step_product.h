// The product that each step of a recurrent layer takes with the same kernel, which is packed once.
#pragma once

#include "kernels/cpu/tile.h"

#include <algorithm>

MLC_SIMD_BEGIN

/// Multiplies [rows, depth] by [depth, columns]. The right factor lies in panels as wide as a tile,
/// each of which stays in the nearest cache while all rows pass it.
class StepProduct {
public:
  /// `rows` is the most that one call of `run` takes.
  StepProduct(int64_t rows, int64_t depth, int64_t columns)
      : depth(depth), columns(columns), hasFewRows(rows <= kFewRows),
        panelColumns(std::min((hasFewRows ? kWideVectors : kTileVectors) * kLanes,
                              roundUp(columns, kLanes))) {}

  int64_t panels() const { return divideUp(columns, panelColumns); }
  int64_t packedFloats() const { return depth * resultColumns(); }
  /// With those that fill up the last panel.
  int64_t resultColumns() const { return panels() * panelColumns; }

  /// Takes one panel from `kernel`, which is the right factor or, if `transposed`, its transpose.
  void pack(const float *kernel, bool transposed, int64_t panel, float *packed) const {
    int64_t first = panel * panelColumns, count = std::min(panelColumns, columns - first);
    float *to = packed + first * depth;
    for (int64_t term = 0; term < depth; ++term, to += panelColumns) {
      if (transposed) {
        for (int64_t column = 0; column < panelColumns; ++column)
          to[column] = column < count ? kernel[(first + column) * depth + term] : 0;
        continue;
      }
      for (int64_t column = 0; column < panelColumns; column += kLanes)
        store(to + column, column < count
                               ? load(kernel + term * columns + first + column, count - column)
                               : Floats{});
    }
  }

  /// Writes one panel's columns of `result`.
  void run(int64_t rows, LeftFactor left, const float *packed, int64_t panel, float *result,
           int64_t resultStride) const {
    RightFactor right{packed + panel * panelColumns * depth, panelColumns};
    result += panel * panelColumns;
    auto finish = [=](int64_t row, int64_t column, Floats sums, int64_t = kLanes) {
      store(result + row * resultStride + column, sums);
    };
    if (!hasFewRows || panelColumns < kWideVectors * kLanes)
      return multiply(rows, panelColumns, depth, left, right, finish);
    withConstant<kFewRows>(rows, [&](auto height) {
      Tile<height, kWideVectors> tile;
      tile.accumulate(left, right, depth);
      tile.forEach(finish);
    });
  }

private:
  /// So few rows need a wider tile, or each sum would wait for its last term.
  static constexpr int kFewRows = 2, kWideVectors = 4;

  int64_t depth, columns;
  bool hasFewRows;
  int64_t panelColumns;
};

MLC_SIMD_END
