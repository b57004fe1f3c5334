#pragma once

#include "kernels/attention_tensors.h"
#include "kernels/cpu/products/blocks.h"

#include <algorithm>
#include <array>

MLC_SIMD_BEGIN

/// Multiplies blocks, and meanwhile fetches what will be needed next. A head's steps are short and
/// lie far apart, so the processor does not foresee them.
class Multiplier {
public:
  /// Replaces what is to be fetched, by up to eight pieces.
  void expect(std::initializer_list<Steps> pieces) {
    std::ranges::copy(pieces, expected.begin());
    next = 0;
    end = pieces.size();
  }

  /// `result = left * right`, over that `depth`, or `+=` if it `accumulates`. The rows of `right`
  /// must be readable to a whole vector.
  void multiply(Steps result, bool accumulates, Matrix left, Matrix right, int64_t depth) {
    for (int64_t row = 0, rows = 0; row < result.count; row += rows) {
      // A tile of one or two rows would wait for its own sums.
      int64_t rest = result.count - row;
      rows = rest <= kTileRows ? rest : rest <= kTileRows + 2 ? (rest + 1) / 2 : kTileRows;
      fetch(rows * result.depth * depth / kProductsPerFloat);
      multiplyBlock(rows, result.depth, depth, Panels::of(left.from(row, 0)),
                    Strips::of(right.data, right.rowStride),
                    {result[row], result.stride, accumulates});
    }
  }

private:
  /// A pace that memory can keep up with.
  static constexpr int64_t kProductsPerFloat = 64;

  void fetch(int64_t floats) {
    while (floats > 0 && next < end) {
      Steps &steps = expected[next];
      for (; floats > 0 && steps.count > 0; floats -= steps.depth, --steps.count) {
        for (int64_t at = 0; at < steps.depth; at += kLineFloats)
          __builtin_prefetch(steps.data + at, 0, 2);
        steps.data += steps.stride;
      }
      next += steps.count <= 0;
    }
  }

  std::array<Steps, 8> expected;
  size_t next = 0, end = 0;
};

MLC_SIMD_END
