// A task takes a few tiles through their transform, the 36 products with a block of the filters,
// and the transform back, so that all between stays in its thread's cache.
#include "kernels/cpu/products/winograd.h"

#include "kernels/cpu/balanced_tasks.h"
#include "kernels/cpu/products/product.h"
#include "kernels/cpu/products/winograd_tiles.h"

#include <algorithm>

MLC_SIMD_BEGIN

using abi::LibraryCall;
using namespace winograd;

bool suitsWinograd(const LibraryCall &call) {
  constexpr int64_t kFewestChannels = 16, kFewestTiles = 8;
  const abi::Shape &filter = call.shapes[1], &output = call.shapes[2], ones = {1, 1};
  if (call.windowStrides != ones || call.dilations != ones || filter[0] != kTaps ||
      filter[1] != kTaps)
    return false;
  auto fillsVectors = [](int64_t count) { return count >= kFewestChannels && count % kLanes == 0; };
  int64_t tiles = TileCursor::count(output), pixels = output[0] * output[1] * output[2];
  return fillsVectors(filter[2]) && fillsVectors(filter[3]) && tiles >= kFewestTiles &&
         2 * pixels > tiles * kOutputs * kOutputs;
}

namespace {

constexpr int64_t kBlockFilters = 64, kBlockTiles = 3 * kTileRows, kSteps = 32;

/// A bit for each of a tile's outputs whose window holds only zeros. Their sums must be exactly
/// zero, or the rounding of their neighbours would decide what a ReLU's gradient is.
uint16_t blankOutputs(const Pixels<kInputs> &pixels, int64_t channels) {
  auto isBlank = [&](int pixel) {
    for (int64_t channel = 0; channel < channels; channel += kLanes)
      if (__builtin_reduce_or(load(pixels.at[pixel] + channel) != 0))
        return false;
    return true;
  };
  // Every window has one of the four pixels in the middle.
  if (!isBlank(14) && !isBlank(15) && !isBlank(20) && !isBlank(21))
    return 0;
  constexpr uint64_t kWindow = 0b000111'000111'000111;
  uint64_t filled = 0;
  for (int pixel = 0; pixel < kPoints; ++pixel)
    filled |= uint64_t{!isBlank(pixel)} << pixel;
  uint16_t blank = 0;
  for (int output = 0; output < kOutputs * kOutputs; ++output)
    if (!(filled >> (output / kOutputs * kInputs + output % kOutputs) & kWindow))
      blank |= 1 << output;
  return blank;
}

/// The input's gradient is a convolution too: of the output's, with the filter mirrored and its
/// channels and filters exchanged.
class WinogradPlan : public Plan {
public:
  explicit WinogradPlan(const LibraryCall &call)
      : isGradient(call.kind == LibraryCall::Kind::ConvInputGrad), epilogue(call.epilogue),
        source(call.shapes[isGradient ? 2 : 0]), result(call.shapes[isGradient ? 0 : 2]),
        pads(call.padLow), channels(source[3]), filters(result[3]),
        tiles(TileCursor::count(result)), zeros(channels) {
    if (isGradient)
      pads = {kTaps - 1 - pads[0], kTaps - 1 - pads[1]};
    blockFilters = std::min(kBlockFilters, roundUp(filters, kTileColumns));
    filterBlocks = divideUp(filters, blockFilters);
    tileBlocks = divideUp(tiles, kBlockTiles);
    if (int64_t pieces = piecesToBalance(filterBlocks); tileBlocks < 8 * pieces)
      tileBlocks = std::min(roundUp(tileBlocks, pieces), divideUp(tiles, kTileRows));
    filterStride = spreadStride(channels * blockFilters);
    inputStride = spreadStride(kBlockTiles * channels);
    productStride = spreadStride(kBlockTiles * blockFilters);
    // A block that is small, or that only two threads use, is transformed sooner than passed round.
    sharesFilters = 2 * filterBlocks < threads && channels > kBlockFilters;
    sharedRoom = sharesFilters ? filterBlocks * kPoints * filterStride : 0;
    ownFiltersRoom = sharesFilters ? 0 : kPoints * filterStride;
    threadRoom =
        ownFiltersRoom + kPoints * (inputStride + productStride) + roundUp(filters, kLineFloats);
  }

  int64_t scratchBytes() const override {
    return (sharedRoom + threads * threadRoom) * int64_t{sizeof(float)};
  }

  void run(void *const *buffers, std::byte *scratch) override {
    const auto *filter = static_cast<const float *>(buffers[1]);
    auto *memory = reinterpret_cast<float *>(scratch);
    auto filtersOf = [&](int64_t block) {
      return Share(block, filterBlocks, filters, kTileColumns);
    };
    if (int64_t pieces = divideUp(channels, kSteps); sharesFilters)
      forEachTask(filterBlocks * pieces, [&](int64_t task, int64_t) {
        transformFilter(filter, filtersOf(task / pieces),
                        Share(task % pieces, pieces, channels, kSteps),
                        memory + task / pieces * kPoints * filterStride);
      });
    std::ranges::fill(heldFilterBlocks, -1);
    tasks.run(filterBlocks * tileBlocks, [&](int64_t task, int64_t thread) {
      int64_t block = task / tileBlocks;
      float *room = memory + sharedRoom + thread * threadRoom;
      float *transformed = sharesFilters ? memory + block * kPoints * filterStride : room;
      if (!sharesFilters && heldFilterBlocks[thread] != block) {
        heldFilterBlocks[thread] = block;
        transformFilter(filter, filtersOf(block), Share(0, 1, channels), transformed);
      }
      Share ownTiles(task % tileBlocks, tileBlocks, tiles, kTileRows);
      convolve(buffers, transformed, filtersOf(block), ownTiles.begin, ownTiles.size(),
               room + ownFiltersRoom);
    });
  }

private:
  /// Each point gets the strips of a matrix [channels, own filters]. This writes `rows` of them.
  void transformFilter(const float *filter, Share own, Share rows, float *to) const {
    constexpr int64_t kTapCount = kTaps * kTaps;
    alignas(Floats) float taps[kTapCount][kSteps * kTileColumns + kLineFloats];
    for (int64_t column = 0; column < own.size(); column += kTileColumns) {
      int64_t width = std::min(kTileColumns, own.size() - column);
      for (int64_t first = rows.begin; first < rows.end; first += kSteps) {
        int64_t steps = std::min(kSteps, rows.end - first);
        for (int64_t tap = 0; tap < kTapCount; ++tap) {
          const float *data = filter + tap * channels * filters;
          Matrix matrix = isGradient ? Matrix{data, 1, channels} : Matrix{data, filters};
          packStrips(matrix.from(first, own.begin + column), steps, width,
                     taps[isGradient ? kTapCount - 1 - tap : tap]);
        }
        float *strip = to + column * channels + first * kTileColumns;
        int64_t stride = filterStride;
        for (int64_t at = 0; at < steps * kTileColumns; at += kLanes)
          if (at % kTileColumns < width)
            transform<FromFilter>(
                [&](int tap) { return load(taps[tap] + at); },
                [&](int point, Floats value) { store(strip + point * stride + at, value); });
      }
    }
  }

  void convolve(void *const *buffers, const float *transformed, Share own, int64_t firstTile,
                int64_t count, float *room) {
    float *inputs = room, *products = inputs + kPoints * inputStride;
    Images from(buffers[0], source, zeros.data(), pads[0], pads[1]);
    Images to(resultOf(epilogue, buffers), result, products + kPoints * productStride);
    uint16_t blank[kBlockTiles];

    TileCursor reading(result, firstTile), writing = reading;
    for (int64_t tile = 0; tile < count; ++tile, reading.advance()) {
      Pixels<kInputs> pixels;
      from.find(reading, pixels);
      transformTile<FromInput>(pixels, 0, channels, inputs + tile * channels, inputStride);
      blank[tile] = blankOutputs(pixels, channels);
    }
    Lookahead lookahead;
    int64_t fetches = kPoints * Lookahead::fetchesIn(count, own.size());
    TileCursor last(result, firstTile + count - 1);
    TileCursor next(result, std::min(firstTile + count + kBlockTiles, tiles) - 1);
    lookahead.aim(0, from.linesAfter<kInputs>(last, next, 0, channels), fetches);
    lookahead.aim(1, to.linesAfter<kOutputs>(last, next, own.begin, own.size()), fetches);
    for (int64_t point = 0; point < kPoints; ++point)
      multiplyBlock(count, own.size(), channels,
                    Panels::of({inputs + point * inputStride, channels}),
                    {{transformed + point * filterStride, kTileColumns}, channels * kTileColumns},
                    {products + point * productStride, blockFilters}, lookahead);
    for (int64_t tile = 0; tile < count; ++tile, writing.advance()) {
      Pixels<kOutputs> pixels;
      to.find(writing, pixels);
      finishTile(products + tile * blockFilters, productStride, own, epilogueOf(epilogue, buffers),
                 blank[tile], pixels);
    }
  }

  [[gnu::noinline]] static void finishTile(const float *products, int64_t stride, Share own,
                                           Epilogue epilogue, uint16_t blank,
                                           const Pixels<kOutputs> &pixels) {
    for (int64_t filter = own.begin; filter < own.end; filter += kLanes, products += kLanes) {
      auto write = [&](int pixel, Floats sums) {
        store(pixels.at[pixel] + filter, epilogue.apply(sums, filter));
      };
      transform<ToOutput>([&](int point) { return load(products + point * stride); }, write);
      for (unsigned rest = blank; rest != 0; rest &= rest - 1)
        write(__builtin_ctz(rest), Floats{});
    }
  }

  bool isGradient, sharesFilters;
  LibraryCall::Epilogue epilogue;
  abi::Shape source, result, pads;
  int64_t channels, filters, tiles;
  std::vector<float> zeros;
  BalancedTasks tasks;
  /// Whose transform each thread has, unless they share all.
  std::vector<int64_t> heldFilterBlocks = std::vector<int64_t>(teamSize());
  int64_t threads = teamSize(), blockFilters, filterBlocks, tileBlocks;
  int64_t filterStride, inputStride, productStride; ///< In floats.
  int64_t sharedRoom, ownFiltersRoom, threadRoom;   ///< In floats.
};

} // namespace

std::unique_ptr<Plan> planWinograd(const LibraryCall &call) {
  if (call.kind == LibraryCall::Kind::ConvFilterGrad)
    return planWinogradFilterGradient(call);
  return std::make_unique<WinogradPlan>(call);
}

MLC_SIMD_END
