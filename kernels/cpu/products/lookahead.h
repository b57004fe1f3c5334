#pragma once

#include "kernels/cpu/tile.h"

#include <array>

MLC_SIMD_BEGIN

/// Brings the next blocks into the cache, a few lines at a time, while the present ones are
/// multiplied. Otherwise a thread would wait for memory and compute by turns.
class Lookahead {
public:
  /// `rows` runs of `width` floats.
  struct Area {
    const float *data = nullptr;
    int64_t rows = 0, width = 0, stride = 0;
  };

  /// A product of this size calls `fetch` so often: once for each tile.
  static int64_t fetchesIn(int64_t rows, int64_t columns) {
    return divideUp(rows, kTileRows) * divideUp(columns, kTileColumns);
  }

  /// Spreads `area` over the next `fetches`. It replaces what that slot had left.
  void aim(int slot, Area area, int64_t fetches) {
    if (area.width == area.stride)
      area = {area.data, 1, area.rows * area.width};
    // A run may begin anywhere in a line.
    area.width += area.width > 0 && area.stride % kLineFloats != 0 ? kLineFloats : 0;
    streams[slot] = {area, 0, divideUp(area.rows * divideUp(area.width, kLineFloats), fetches)};
  }

  MLC_INLINE void fetch() {
    for (Stream &stream : streams) {
      auto [rest, column, lines] = stream;
      for (; lines > 0 && rest.rows > 0; --lines) {
        __builtin_prefetch(rest.data + column, 0, 2);
        if ((column += kLineFloats) >= rest.width) {
          column = 0;
          rest.data += rest.stride;
          --rest.rows;
        }
      }
      stream.rest.data = rest.data;
      stream.rest.rows = rest.rows;
      stream.column = column;
    }
  }

private:
  struct Stream {
    Area rest;
    int64_t column = 0, linesAtOnce = 0;
  };

  std::array<Stream, 2> streams;
};

MLC_SIMD_END
