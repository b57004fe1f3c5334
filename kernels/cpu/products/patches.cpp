#include "kernels/cpu/products/patches.h"

#include "kernels/cpu/products/product.h"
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

Patches::Box Patches::inputUnder(const Box &band) const {
  Box box = band;
  for (int axis = 0; axis < 3; ++axis) {
    auto [length, outputs, stride] = axes[axis];
    int64_t begin = band[axis + 1].begin * stride + runs.front().start[axis];
    int64_t last = (band[axis + 1].end - 1) * stride + runs.back().start[axis];
    box[axis + 1] = {std::clamp<int64_t>(begin, 0, length),
                     std::clamp<int64_t>(last + (axis == 2 ? runLength : 1), 0, length)};
  }
  return box;
}

void Patches::addRun(const Run &run, Range pixels, const float *matrix, Range own,
                     float *line) const {
  int64_t length = runLength, columns = std::ssize(runs) * length, stride = axes[2].stride;
  int64_t x = std::max(pixels.begin, (own.begin - run.start[2] - length) / stride);
  for (int64_t start = x * stride + run.start[2]; x < pixels.end && start < own.end;
       ++x, start += stride) {
    int64_t end = std::min(start + length, own.end);
    const float *from = matrix + (x - pixels.begin) * columns + run.column;
    for (int64_t at = std::max(start, own.begin); at < end; at += kLanes)
      store(line + at, load(line + at, end - at) + load(from + at - start, end - at), end - at);
  }
}

void Patches::sumInto(float *input, const Box &band, const float *matrix) const {
  constexpr int64_t kLeastPieceFloats = 512;
  bool clears = band[1].begin == 0 && band[2].begin == 0 && band[3].begin == 0;
  Box box = clears ? Box{{band[0], {0, axes[0].input}, {0, axes[1].input}, {0, axes[2].input}}}
                   : inputUnder(band);
  // Where in the band a run reads `position`, or -1 if it never does.
  auto outputAt = [&](int axis, const Run &run, int64_t position) {
    auto [output, rest] = std::div(position - run.start[axis], axes[axis].stride);
    auto [begin, end] = band[axis + 1];
    return rest == 0 && output >= begin && output < end ? output - begin : -1;
  };
  int64_t lines = box[0].size() * box[1].size() * box[2].size();
  int64_t pieces =
      std::clamp<int64_t>(box[3].size() / kLeastPieceFloats, 1, piecesToBalance(lines));
  forEachTask(lines * pieces, [&](int64_t task, int64_t) {
    auto [plane, lineInBox] = std::div(task / pieces, box[2].size());
    auto [image, planeInBox] = std::div(plane, box[1].size());
    int64_t inputZ = box[1].begin + planeInBox, inputY = box[2].begin + lineInBox;
    int64_t inputLine = ((box[0].begin + image) * axes[0].input + inputZ) * axes[1].input + inputY;
    float *line = input + inputLine * axes[2].input;
    Share piece(task % pieces, pieces, box[3].size(), kLineFloats);
    Range own{box[3].begin + piece.begin, box[3].begin + piece.end};
    if (clears)
      std::fill_n(line + own.begin, own.size(), 0);
    for (const Run &run : runs) {
      int64_t z = outputAt(0, run, inputZ), y = outputAt(1, run, inputY);
      if (z < 0 || y < 0)
        continue;
      int64_t row = ((image * band[1].size() + z) * band[2].size() + y) * band[3].size();
      addRun(run, band[3], matrix + row * std::ssize(runs) * runLength, own, line);
    }
  });
}

MLC_SIMD_END
