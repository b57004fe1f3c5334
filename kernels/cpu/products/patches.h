#pragma once

#include "kernels/cpu/products/blocks.h"
#include "runtime/abi/library_call.h"

#include <array>

MLC_SIMD_BEGIN

/// A convolution's input as a matrix that is never stored whole. It has a row for each pixel of the
/// output, with all that the window holds there, in the filter's order.
class Patches {
public:
  explicit Patches(const abi::LibraryCall &call);

  /// The floats that `gather` writes.
  static int64_t gatheredSize(int64_t rows, int64_t columns) { return rows * strideFor(columns); }

  /// Copies a block of the matrix to `to`.
  Matrix gather(const float *input, int64_t firstRow, int64_t rows, int64_t firstColumn,
                int64_t columns, float *to) const;

  /// The reverse, on the whole team: each number of `images` images becomes the sum of all its
  /// places in `matrix`.
  void sumInto(float *input, int64_t images, const float *matrix) const;

private:
  /// Every convolution gets three axes. Along the last, a *line*, lengths count floats.
  struct Axis {
    int64_t input = 1, output = 1, stride = 1;
  };
  /// Columns that are adjacent in the input too.
  struct Run {
    int64_t column;
    std::array<int64_t, 3> start; ///< For the first pixel of the output. Negative in the padding.
  };

  static int64_t strideFor(int64_t columns) { return roundUp(columns, kLanes) + kLanes; }

  std::array<Axis, 3> axes;
  std::vector<Run> runs;
  int64_t runLength;
};

MLC_SIMD_END
