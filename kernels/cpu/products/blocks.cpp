#include "kernels/cpu/products/blocks.h"

#include "kernels/cpu/team.h"
#include "kernels/cpu/transpose.h"

#include <algorithm>

MLC_SIMD_BEGIN

/// Both factors are often read in short pieces that lie far apart, which the processor does not
/// foresee.
constexpr int64_t kRowsAhead = 8;

Panels packPanels(Matrix matrix, int64_t rows, int64_t depth, float *to) {
  int64_t stride = panelsSize(1, depth);
  for (int64_t step = 0; step < depth; ++step) {
    const float *from = matrix.from(0, step).data;
    float *panel = to + step * kTileRows;
    for (int64_t row = 0; row < rows; row += kLineFloats)
      __builtin_prefetch(from + kRowsAhead * matrix.columnStride + row);
    int64_t row = 0;
    for (; row + kTileRows <= rows; row += kTileRows, panel += stride)
      std::memcpy(panel, from + row, kTileRows * sizeof(float));
    for (int64_t last = 0; last < kTileRows - 1; ++last)
      if (row + last < rows)
        panel[last] = from[row + last];
  }
  return {{to, 1, kTileRows}, stride};
}

static void copyToStrips(Matrix matrix, int64_t depth, int64_t columns, float *to) {
  for (int64_t step = 0; step < depth; ++step) {
    const float *from = matrix.from(step, 0).data;
    float *strip = to + step * kTileColumns;
    int64_t column = 0;
    for (; column + kTileColumns <= columns; column += kTileColumns) {
      for (int64_t line = 0; line < kTileColumns; line += kLineFloats)
        __builtin_prefetch(from + kRowsAhead * matrix.rowStride + column + line);
      std::memcpy(strip, from + column, kTileColumns * sizeof(float));
      strip += stripsSize(depth, 1);
    }
    for (; column < columns; column += kLanes, strip += kLanes)
      store(strip, load(from + column, columns - column));
  }
}

static void transposeToStrips(Matrix matrix, int64_t depth, int64_t columns, float *to) {
  transpose(
      columns, depth,
      [=](int64_t column, int64_t step, int64_t count) {
        const float *from = matrix.data + column * matrix.columnStride + step;
        __builtin_prefetch(from + kLanes * matrix.columnStride);
        return load(from, count);
      },
      [=](int64_t step, int64_t column, Floats x, int64_t) {
        float *strip = to + column / kTileColumns * stripsSize(depth, 1);
        store(strip + step * kTileColumns + column % kTileColumns, x);
      });
}

static void gatherToStrips(Matrix matrix, int64_t depth, int64_t columns, float *to) {
  for (int64_t column = 0; column < roundUp(columns, kLanes); ++column) {
    float *lane = to + column / kTileColumns * stripsSize(depth, 1) + column % kTileColumns;
    for (int64_t step = 0; step < depth; ++step)
      lane[step * kTileColumns] = column < columns ? *matrix.from(step, column).data : 0;
  }
}

Strips packStrips(Matrix matrix, int64_t depth, int64_t columns, float *to) {
  if (matrix.columnStride == 1)
    copyToStrips(matrix, depth, columns, to);
  else if (matrix.rowStride == 1)
    transposeToStrips(matrix, depth, columns, to);
  else
    gatherToStrips(matrix, depth, columns, to);
  return {{to, kTileColumns}, stripsSize(depth, 1)};
}

namespace {

/// Tiles of one size. A panel stays in the first-level cache while the strips pass by.
struct Region {
  int64_t firstPanel, panels, firstStrip, strips;
  int64_t lastLanes; ///< Of a tile's last vector.
};

template <int Rows, int Vectors>
[[gnu::noinline]] void multiplyRegion(const Region &region, int64_t depth, const Panels &left,
                                      const Strips &right, const Target &target,
                                      Lookahead &lookahead) {
  for (int64_t panel = region.firstPanel; panel < region.firstPanel + region.panels; ++panel) {
    for (int64_t strip = region.firstStrip; strip < region.firstStrip + region.strips; ++strip) {
      int64_t rowStride = target.rowStride, lastLanes = region.lastLanes;
      float *to = target.data + panel * kTileRows * rowStride + strip * kTileColumns;
      auto lanesAt = [&](int64_t column) {
        return column + kLanes < Vectors * kLanes ? kLanes : lastLanes;
      };
      for (int row = 0; row < Rows; ++row)
        for (int64_t column = 0; column < Vectors * kLanes; column += kLineFloats)
          __builtin_prefetch(to + row * rowStride + column);

      lookahead.fetch();

      Tile<Rows, Vectors> tile;
      tile.accumulate(
          {left.first.data + panel * left.stride, left.first.rowStride, left.first.depthStride},
          {right.first.data + strip * right.stride, right.first.depthStride}, depth);
      if (target.accumulates)
        tile.forEach([&](int64_t row, int64_t column, Floats &sums) {
          sums += load(to + row * rowStride + column, lanesAt(column));
        });
      if (Epilogue epilogue = target.epilogue; epilogue.bias)
        tile.forEach([&](int64_t, int64_t column, Floats &sums) {
          sums = epilogue.apply(sums, strip * kTileColumns + column, lanesAt(column));
        });
      tile.forEach([&](int64_t row, int64_t column, Floats sums) {
        store(to + row * rowStride + column, sums, lanesAt(column));
      });
    }
  }
}

} // namespace

void multiplyBlock(int64_t rows, int64_t columns, int64_t depth, const Panels &left,
                   const Strips &right, const Target &target, Lookahead &lookahead) {
  auto multiplyPanels = [&](int64_t first, int64_t panels, auto height) {
    int64_t strips = columns / kTileColumns, rest = columns % kTileColumns;
    if (strips > 0)
      multiplyRegion<height, kTileVectors>({first, panels, 0, strips, kLanes}, depth, left, right,
                                           target, lookahead);
    if (rest > 0)
      withConstant<kTileVectors>(divideUp(rest, kLanes), [&](auto vectors) {
        multiplyRegion<decltype(height)::value, vectors>(
            {first, panels, strips, 1, rest - (vectors - 1) * kLanes}, depth, left, right, target,
            lookahead);
      });
  };
  multiplyPanels(0, rows / kTileRows, std::integral_constant<int, kTileRows>());
  if (rows % kTileRows > 0)
    withConstant<kTileRows - 1>(rows % kTileRows,
                                [&](auto height) { multiplyPanels(rows / kTileRows, 1, height); });
}

void sumParts(const float *parts, int64_t count, int64_t rows, int64_t columns,
              const Target &target) {
  forEachTask(rows, [&](int64_t row, int64_t) {
    for (int64_t column = 0; column < columns; column += kLanes) {
      int64_t lanes = columns - column;
      Floats sums = load(parts + row * columns + column, lanes);
      for (int64_t part = 1; part < count; ++part)
        sums += load(parts + (part * rows + row) * columns + column, lanes);
      store(target.data + row * target.rowStride + column,
            target.epilogue.apply(sums, column, lanes), lanes);
    }
  });
}

MLC_SIMD_END
