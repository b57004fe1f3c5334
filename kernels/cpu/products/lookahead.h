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

  /// A tile calls `fetch` once for every so many steps of its depth.
  static constexpr int64_t kSteps = 64;

  /// The calls of `fetch` in a product of this size.
  static int64_t fetchesIn(int64_t rows, int64_t columns, int64_t depth) {
    return divideUp(rows, kTileRows) * divideUp(columns, kTileColumns) * divideUp(depth, kSteps);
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
      Area &rest = stream.rest;
#pragma nounroll
      for (int64_t line = 0; line < stream.linesAtOnce && rest.rows > 0; ++line) {
        __builtin_prefetch(rest.data + stream.column, 0, 2);
        if ((stream.column += kLineFloats) >= rest.width) {
          stream.column = 0;
          rest.data += rest.stride;
          --rest.rows;
        }
      }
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
