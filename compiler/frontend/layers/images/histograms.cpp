#include "compiler/frontend/layers/images/histograms.h"

#include "compiler/frontend/layers/images/sampling.h"
#include "compiler/frontend/layers/lookup.h"
#include "compiler/frontend/layers/spatial.h"
#include "dialects/nn/bins.h"

namespace mlc::frontend {
namespace {

constexpr int64_t kLevels = 256;

Tensor toIndex(Tensor x, int64_t count) {
  return nn::toInteger(nn::clip(x, 0, static_cast<double>(count - 1)));
}

/// How often each bin occurs along the last axis.
Tensor countBins(Tensor indices, int64_t bins) {
  return nn::sumIntoBins(nn::fill(indices.builder(), indices.shape(), 1), indices, bins);
}

/// Along the last axis. A product of matrices could lose digits to `--precision`.
Tensor runningSums(Tensor x) {
  nn::Shape square{x.dim(-1), x.dim(-1)};
  Tensor end = nn::iota(x.builder(), square, 0), counts = nn::iota(x.builder(), square, 1) <= end;
  return nn::sum(nn::select(counts, nn::expandDims(x, -2), 0), -1);
}

LayerValues autoContrastLayer(LayerCall &call) {
  Interval values = readValueRange(call.settings);
  // Keras takes axes 1 and 2 of its input, even if the first of them holds the channels.
  nn::Axes axes{1, isChannelsFirst(call.settings) ? 3 : 2};
  return changeImages(call, [&](Tensor images) { return autoContrast(images, values, axes); });
}

LayerValues equalizationLayer(LayerCall &call) {
  constexpr int64_t kMostBins = 4096;
  Interval values = readValueRange(call.settings);
  int64_t bins = call.settings.count("bins", kLevels);
  if (bins > kMostBins)
    call.settings.expected("bins", llvm::formatv("at most {0}", kMostBins));
  return augment(call, [=](Tensor images, Dice &) { return equalize(images, values, bins); });
}

/// Equalizes each tile of a grid, and blends between the tiles' tables.
class TiledEqualizer {
public:
  TiledEqualizer(LayerCall &call, Tensor bytes, nn::ShapeRef grid)
      : bytes(bytes), grid(grid), channels(bytes.dim(3)) {
    for (int64_t axis : {1, 2})
      tile.push_back(llvm::divideCeilSigned(bytes.dim(axis), grid[axis - 1]));
    call.checkSize({nn::kBatch, grid[0], grid[1], channels, tile[0] * tile[1]});
    call.checkSize({nn::kBatch, grid[0], grid[1], channels, kLevels, kLevels});
    call.checkSize({nn::kBatch, grid[0] * grid[1] * channels * kLevels});
    call.checkSize({nn::kBatch, valuesPerImage()});
  }

  Tensor run(double clipLimit) const {
    Tensor tables =
        nn::reshape(makeTables(clipLimit), {nn::kBatch, grid[0] * grid[1] * channels * kLevels});
    Tensor entry = toIndex(bytes, kLevels);
    entry = entry + nn::iota(bytes.builder(), {channels}, 0) * kLevels;
    auto stride = static_cast<double>(channels * kLevels);
    return blend(1, [&](Tensor row) {
      return blend(2, [&](Tensor column) {
        Tensor index = (row * static_cast<double>(grid[1]) + column) * stride + entry;
        return nn::reshape(nn::take(tables, nn::reshape(index, {nn::kBatch, valuesPerImage()})),
                           bytes.shape());
      });
    });
  }

private:
  int64_t valuesPerImage() const { return -nn::elementCount(bytes.shape()); }

  /// [batch, rows, columns, channels, levels]. The last tiles reach into the image's reflection.
  Tensor makeTables(double clipLimit) const {
    Tensor padded = bytes;
    for (int64_t axis : {1, 2}) {
      Tensor index =
          nn::iota(bytes.builder(), grid[axis - 1] * tile[axis - 1], 0, bytes.elementType());
      padded = pickAlong(padded, axis, foldIndex(index, bytes.dim(axis), Border::Reflect));
    }
    Tensor tiles = nn::reshape(padded, {nn::kBatch, grid[0], tile[0], grid[1], tile[1], channels});
    tiles = nn::reshape(nn::transpose(tiles, {0, 1, 3, 5, 2, 4}),
                        {nn::kBatch, grid[0], grid[1], channels, tile[0] * tile[1]});
    Tensor counts = countBins(toIndex(tiles, kLevels), kLevels);
    auto area = static_cast<double>(tiles.dim(-1));
    if (clipLimit > 0) {
      Tensor capped = nn::minimum(counts, clipLimit * area / kLevels);
      counts = capped + nn::sum(counts - capped, -1, true) / kLevels;
    }
    Tensor darkest = nn::slice(counts, -1, 0, 1), rest = area - darkest;
    rest = nn::select(nn::equal(rest, 0), 1, rest);
    return clipTo((runningSums(counts) - darkest) * 255 / rest, kBytes);
  }

  /// Between what `valueIn` gives for the two tiles along `axis` whose centres are nearest.
  Tensor blend(int64_t axis, llvm::function_ref<Tensor(Tensor tileIndex)> valueIn) const {
    Tensor place = pixelIndex(bytes, axis) / static_cast<double>(tile[axis - 1]) - 0.5;
    Tensor before = nn::floor(place), share = place - before;
    Tensor first = valueIn(toIndex(before, grid[axis - 1]));
    return first + (valueIn(toIndex(before + 1, grid[axis - 1])) - first) * share;
  }

  Tensor bytes;
  nn::Shape grid, tile;
  int64_t channels;
};

LayerValues tiledEqualizationLayer(LayerCall &call) {
  Interval values = readValueRange(call.settings);
  double clipLimit = call.settings.number("clip_limit", 4);
  Settings::Integers grid = call.settings.counts("tile_grid_size", 2, {8});
  return changeImages(call, [&](Tensor images) {
    Tensor bytes = nn::stopGradient(rescale(images, values, kBytes));
    return rescale(TiledEqualizer(call, bytes, grid).run(clipLimit), kBytes, values);
  });
}

} // namespace

Tensor autoContrast(Tensor images, Interval values, llvm::ArrayRef<int64_t> axes) {
  Tensor low = nn::min(images, axes, true), range = nn::max(images, axes, true) - low;
  Tensor varies = range > 0, unit = nn::select(varies, range, 1);
  return nn::select(varies, rescale((images - low) / unit, kUnit, values), images);
}

Tensor equalize(Tensor images, Interval values, int64_t bins) {
  int64_t channels = images.dim(3);
  auto last = static_cast<double>(bins - 1);
  Tensor planes = nn::moveAxis(rescale(images, values, kBytes), 3, 1);
  nn::Shape shape = planes.shape();
  planes = nn::reshape(planes, {nn::kBatch, channels, shape[2] * shape[3]});

  Tensor below = runningSums(nn::sum(countBins(toIndex(planes * last / 255, bins), bins), 0));
  Tensor total = nn::slice(below, 1, bins - 1, 1);
  Tensor darkest = nn::min(nn::select(below > 0, below, total), 1, true), rest = total - darkest;
  Tensor varies = rest > 0;
  rest = nn::maximum(rest, 1);
  Tensor table = clipTo(roundHalfToEven((below - darkest) * 255 / rest), kBytes);
  table = nn::broadcastTo(table, {nn::kBatch, channels, bins});
  Tensor flattened = nn::take(table, toIndex(planes / 255 * last, bins));
  planes = nn::reshape(nn::select(varies, flattened, planes), shape);
  return rescale(nn::moveAxis(planes, 1, 3), kBytes, values);
}

LayerFamily histogramLayers() {
  return {{"AutoContrast", autoContrastLayer},
          {"ContrastLimitedAdaptiveHistogramEqualization", tiledEqualizationLayer},
          {"Equalization", equalizationLayer}};
}

} // namespace mlc::frontend
