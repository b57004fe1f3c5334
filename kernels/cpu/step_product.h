// The product that each step of a recurrent layer takes with the same kernel, which is packed once.
#pragma once

#include "kernels/cpu/products/blocks.h"

#include <algorithm>

MLC_SIMD_BEGIN

/// Multiplies [rows, depth] by [depth, columns], in parts of the columns that are independent. A
/// part of the right factor stays in the nearest cache while all rows pass it.
class StepProduct {
public:
  /// `rows` is the most that one call of `run` takes.
  StepProduct(int64_t rows, int64_t depth, int64_t columns)
      : depth(depth), columns(columns), pairsStrips(kTileVectors == 2 && rows <= kFewRows),
        partColumns((pairsStrips ? 2 : 1) * kTileColumns) {}

  int64_t parts() const { return divideUp(columns, partColumns); }
  int64_t packedFloats() const { return stripsSize(depth, columns); }

  void pack(Matrix right, int64_t part, float *packed) const {
    int64_t first = part * partColumns;
    packStrips(right.from(0, first), depth, std::min(partColumns, columns - first),
               packed + stripsSize(depth, first));
  }

  /// The rows of both `left` and `result` are `rowStride` apart. It writes whole vectors.
  void run(int64_t rows, const float *left, const float *packed, int64_t part, float *result,
           int64_t rowStride) const {
    int64_t first = part * partColumns;
    int64_t count = std::min(partColumns, roundUp(columns - first, kLanes));
    Strips right{{packed + stripsSize(depth, first), kTileColumns}, stripsSize(depth, 1)};
    if (pairsStrips && count == partColumns)
      return withConstant<kFewRows>(rows, [&](auto height) {
        multiplyPair<height>({left, rowStride}, right, result + first);
      });
    multiplyBlock(rows, count, depth, Panels::of({left, rowStride}), right,
                  {result + first, rowStride});
  }

private:
  /// In a narrow tile of so few rows, each sum would wait for its last term.
  static constexpr int kFewRows = 2;

  template <int Rows>
  void multiplyPair(LeftFactor left, Strips right, float *result) const {
    Tile<Rows, kTileVectors> tiles[2];
#pragma unroll 2
    for (int64_t term = 0; term < depth; ++term)
#pragma unroll
      for (int strip = 0; strip < 2; ++strip)
        tiles[strip].accumulate({left.data + term, left.rowStride},
                                {right.first.data + strip * right.stride + term * kTileColumns}, 1);
#pragma unroll
    for (int strip = 0; strip < 2; ++strip)
      tiles[strip].forEach([&](int64_t row, int64_t column, Floats sums) {
        store(result + row * left.rowStride + strip * kTileColumns + column, sums);
      });
  }

  int64_t depth, columns;
  bool pairsStrips;
  int64_t partColumns;
};

MLC_SIMD_END
