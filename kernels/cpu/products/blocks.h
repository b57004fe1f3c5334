// One thread's product of blocks that fit its cache, and the copies that make them quick to read.
#pragma once

#include "kernels/cpu/products/lookahead.h"

MLC_SIMD_BEGIN

struct Matrix {
  const float *data;
  int64_t rowStride, columnStride = 1;

  Matrix from(int64_t row, int64_t column) const {
    return {data + row * rowStride + column * columnStride, rowStride, columnStride};
  }

  Lookahead::Area area(int64_t rows, int64_t columns) const {
    if (columnStride == 1)
      return {data, rows, columns, rowStride};
    return {data, columns, rows, columnStride};
  }
};

/// A left factor, as panels of `kTileRows` rows.
struct Panels {
  LeftFactor first;
  int64_t stride;

  static Panels of(Matrix matrix) {
    return {{matrix.data, matrix.rowStride, matrix.columnStride}, kTileRows * matrix.rowStride};
  }
};

/// A right factor, as strips of `kTileColumns` columns. The last can be read to a whole vector.
struct Strips {
  RightFactor first;
  int64_t stride;

  static Strips of(const float *data, int64_t rowStride) {
    return {{data, rowStride}, kTileColumns};
  }
};

/// What follows a complete sum.
struct Epilogue {
  const float *bias = nullptr;
  bool hasRelu = false;

  Epilogue from(int64_t column) const { return {bias ? bias + column : nullptr, hasRelu}; }

  MLC_INLINE Floats apply(Floats sums, int64_t column, int64_t count = kLanes) const {
    if (bias)
      sums += load(bias + column, count);
    return hasRelu ? relu(sums) : sums;
  }
};

/// Where a product goes.
struct Target {
  float *data;
  int64_t rowStride;
  bool accumulates = false; ///< Whether it is added to what is there.
  Epilogue epilogue;
};

/// The floats between arrays of `size` that are used side by side. An odd number of cache lines
/// spreads them over the cache's sets.
constexpr int64_t spreadStride(int64_t size) {
  return (divideUp(size, kLineFloats) | 1) * kLineFloats;
}

/// The floats that `packPanels` and `packStrips` need.
constexpr int64_t panelsSize(int64_t rows, int64_t depth) {
  return divideUp(rows, kTileRows) * spreadStride(depth * kTileRows);
}
constexpr int64_t stripsSize(int64_t depth, int64_t columns) {
  return divideUp(columns, kTileColumns) * spreadStride(depth * kTileColumns);
}

/// `matrix` must be stored by columns.
Panels packPanels(Matrix matrix, int64_t rows, int64_t depth, float *to);
Strips packStrips(Matrix matrix, int64_t depth, int64_t columns, float *to);

void multiplyBlock(int64_t rows, int64_t columns, int64_t depth, const Panels &left,
                   const Strips &right, const Target &target, Lookahead &lookahead);
inline void multiplyBlock(int64_t rows, int64_t columns, int64_t depth, const Panels &left,
                          const Strips &right, const Target &target) {
  Lookahead nothing;
  multiplyBlock(rows, columns, depth, left, right, target, nothing);
}

/// On the whole team: adds `count` arrays of [rows, columns] in their order.
void sumParts(const float *parts, int64_t count, int64_t rows, int64_t columns,
              const Target &target);

MLC_SIMD_END
