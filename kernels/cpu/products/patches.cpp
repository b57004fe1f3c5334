#include "kernels/cpu/products/patches.h"

#include "kernels/cpu/team.h"

#include <algorithm>

MLC_SIMD_BEGIN

Patches::Patches(const abi::LibraryCall &call) {
  std::array<int64_t, 3> taps = {1, 1, 1}, dilations = {1, 1, 1}, pads = {};
  size_t rank = call.windowStrides.size();
  for (size_t axis = 0; axis < rank; ++axis) {
    size_t own = axis + 3 - rank;
    axes[own] = {call.shapes[0][axis + 1], call.shapes[2][axis + 1], call.windowStrides[axis]};
    taps[own] = call.shapes[1][axis];
    dilations[own] = call.dilations[axis];
    pads[own] = call.padLow[axis];
  }
  int64_t channels = call.shapes[0].back(), tapsInRun = dilations[2] == 1 ? taps[2] : 1;
  axes[2].input *= channels;
  axes[2].stride *= channels;
  runLength = tapsInRun * channels;
  for (int64_t z = 0; z < taps[0]; ++z)
    for (int64_t y = 0; y < taps[1]; ++y)
      for (int64_t x = 0; x < taps[2]; x += tapsInRun)
        runs.push_back({std::ssize(runs) * runLength,
                        {z * dilations[0] - pads[0], y * dilations[1] - pads[1],
                         (x * dilations[2] - pads[2]) * channels}});
}

/// Copies `count` floats for each of `pixels`, from `start` on in a line of `length`, with zeros
/// for what is outside it. Up to a vector after each copy is overwritten too.
[[gnu::noinline, clang::no_builtin("memset")]] static void
copyRuns(const float *line, int64_t length, int64_t start, int64_t step, int64_t count,
         int64_t pixels, float *to, int64_t stride) {
  int64_t vectors = divideUp(count, kLanes);
  while (pixels > 0) {
    auto isInside = [&] { return pixels > 0 && start >= 0 && start + vectors * kLanes <= length; };
    // A first layer's runs are so short that a loop over them would cost more than the copy.
    if (vectors <= 3)
      withConstant<3>(vectors, [&](auto known) {
        for (; isInside(); --pixels, start += step, to += stride)
          std::memcpy(to, line + start, known * sizeof(Floats));
      });
    if (pixels == 0)
      break;
    int64_t begin = std::clamp<int64_t>(-start, 0, count);
    int64_t end = std::clamp(length - start, begin, count);
    for (int64_t at = 0; at < begin; at += kLanes)
      store(to + at, Floats{});
    for (int64_t at = begin; at < end; at += kLanes)
      store(to + at, load(line + start + at, end - at));
    for (int64_t at = end; at < count; at += kLanes)
      store(to + at, Floats{});
    --pixels, start += step, to += stride;
  }
}

Matrix Patches::gather(const float *input, int64_t firstRow, int64_t rows, int64_t firstColumn,
                       int64_t columns, float *to) const {
  auto [planes, lines, line] = axes;
  int64_t stride = strideFor(columns), endColumn = firstColumn + columns;
  for (int64_t row = 0, pixels = 0; row < rows; row += pixels) {
    int64_t x = (firstRow + row) % line.output, outputLine = (firstRow + row) / line.output;
    int64_t y = outputLine % lines.output, z = outputLine / lines.output % planes.output;
    int64_t image = outputLine / lines.output / planes.output;
    pixels = std::min(rows - row, line.output - x);

    for (auto run = runs.begin() + firstColumn / runLength;
         run != runs.end() && run->column < endColumn; ++run) {
      int64_t column = std::max(run->column, firstColumn);
      int64_t count = std::min(run->column + runLength, endColumn) - column;
      int64_t inputZ = z * planes.stride + run->start[0], inputY = y * lines.stride + run->start[1];
      bool isPadding = inputZ < 0 || inputZ >= planes.input || inputY < 0 || inputY >= lines.input;
      int64_t length = isPadding ? 0 : line.input;
      const float *from = input + ((image * planes.input + inputZ) * lines.input + inputY) * length;
      int64_t start = x * line.stride + run->start[2] + column - run->column;
      copyRuns(from, length, start, line.stride, count, pixels,
               to + row * stride + column - firstColumn, stride);
    }
  }
  return {to, stride};
}

void Patches::sumInto(float *input, int64_t images, const float *matrix) const {
  int64_t columns = std::ssize(runs) * runLength;
  // Where the output is when a run reads `position`, or -1 if it never does.
  auto outputAt = [&](int axis, const Run &run, int64_t position) {
    auto [output, rest] = std::div(position - run.start[axis], axes[axis].stride);
    return rest == 0 && output >= 0 && output < axes[axis].output ? output : -1;
  };
  forEachTask(images * axes[0].input * axes[1].input, [&](int64_t inputLine, int64_t) {
    auto [planes, lines, line] = axes;
    int64_t image = inputLine / lines.input / planes.input;
    float *to = input + inputLine * line.input;
    std::fill_n(to, line.input, 0);
    for (const Run &run : runs) {
      int64_t z = outputAt(0, run, inputLine / lines.input % planes.input);
      int64_t y = outputAt(1, run, inputLine % lines.input);
      if (z < 0 || y < 0)
        continue;
      int64_t row = ((image * planes.output + z) * lines.output + y) * line.output;
      for (int64_t x = 0; x < line.output; ++x) {
        int64_t start = x * line.stride + run.start[2];
        int64_t end = std::min(start + runLength, line.input);
        const float *from = matrix + (row + x) * columns + run.column;
        for (int64_t at = std::max<int64_t>(start, 0); at < end; at += kLanes)
          store(to + at, load(to + at, end - at) + load(from + at - start, end - at), end - at);
      }
    }
  });
}

MLC_SIMD_END
