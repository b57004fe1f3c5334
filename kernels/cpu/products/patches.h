#pragma once

#include "kernels/cpu/products/blocks.h"
#include "runtime/abi/library_call.h"

#include <array>

MLC_SIMD_BEGIN

/// A convolution's input as a matrix that is never stored whole. It has a row for each pixel of the
/// output, with all that the window holds there, in the filter's order.
class Patches {
public:
  struct Range {
    int64_t size() const { return end - begin; }

    int64_t begin, end;
  };
  /// Images, their planes, their lines, and places along those.
  using Box = std::array<Range, 4>;

  explicit Patches(const abi::LibraryCall &call);

  Box wholeOutput(int64_t images) const {
    return {{{0, images}, {0, axes[0].output}, {0, axes[1].output}, {0, axes[2].output}}};
  }

  /// The floats that `gather` writes.
  static int64_t gatheredSize(int64_t rows, int64_t columns) { return rows * strideFor(columns); }

  /// Copies a block of the matrix to `to`.
  Matrix gather(const float *input, int64_t firstRow, int64_t rows, int64_t firstColumn,
                int64_t columns, float *to) const;

  /// The reverse, on the whole team: adds to each number of `input` all its places in `matrix`,
  /// which has the rows of one band of the output. An image's first band clears it beforehand.
  void sumInto(float *input, const Box &band, const float *matrix) const;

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

  /// What the windows of `band` cover of the input.
  Box inputUnder(const Box &band) const;
  /// Adds a run's columns of `matrix`, which has a row for each of `pixels`, to `own` of a line.
  void addRun(const Run &run, Range pixels, const float *matrix, Range own, float *line) const;

  std::array<Axis, 3> axes;
  std::vector<Run> runs;
  int64_t runLength;
};

MLC_SIMD_END
