// A task owns a block of [channels, filters] for one part of the tiles. It sums the 36 products
// over those, a few tiles at a time, and transforms the sums back once.
#include "kernels/cpu/balanced_tasks.h"
#include "kernels/cpu/products/product.h"
#include "kernels/cpu/products/winograd.h"
#include "kernels/cpu/products/winograd_tiles.h"

#include <algorithm>
#include <bit>

MLC_SIMD_BEGIN

using namespace winograd;

namespace {

constexpr int64_t kBlockSide = 64, kBlockTiles = 48;

class FilterGradientPlan : public Plan {
public:
  explicit FilterGradientPlan(const abi::LibraryCall &call)
      : input(call.shapes[0]), output(call.shapes[2]), pads(call.padLow), channels(input[3]),
        filters(output[3]), tiles(TileCursor::count(output)), zeros(std::max(channels, filters)),
        blockChannels(std::min(channels, kBlockSide)), blockFilters(std::min(filters, kBlockSide)) {
    // Only the shapes decide on the parts, because they change the order of the sums.
    constexpr int64_t kPartTiles = 128, kEnoughTasks = 32;
    int64_t wanted = std::min(tiles / kPartTiles, kEnoughTasks / blocks());
    parts = static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(wanted, 1)));
    while (parts * blocks() < threads && blockChannels > kLineFloats)
      blockChannels = roundUp(blockChannels / 2, kLineFloats);

    inputStride = spreadStride(kBlockTiles * blockChannels);
    outputStride = spreadStride(kBlockTiles * blockFilters);
    sumStride = spreadStride(blockChannels * blockFilters);
    threadRoom = kPoints * (inputStride + outputStride + sumStride);
  }

  int64_t scratchBytes() const override {
    return (threads * threadRoom + (parts > 1 ? parts * filterSize() : 0)) * int64_t{sizeof(float)};
  }

  void run(void *const *buffers, std::byte *scratch) override {
    auto *rooms = reinterpret_cast<float *>(scratch), *result = static_cast<float *>(buffers[2]);
    float *partialSums = parts > 1 ? rooms + threads * threadRoom : result;
    int64_t down = divideUp(channels, blockChannels), across = divideUp(filters, blockFilters);
    tasks.run(parts * blocks(), [&](int64_t task, int64_t thread) {
      int64_t part = task / blocks();
      Share ownChannels(task / across % down, down, channels, kLanes);
      Share ownFilters(task % across, across, filters, kLanes);
      float *sums = rooms + thread * threadRoom;
      sumProducts(buffers, Share(part, parts, tiles), ownChannels, ownFilters, sums);
      transformBack(sums, ownChannels, ownFilters, partialSums + part * filterSize());
    });
    if (parts > 1)
      sumParts(partialSums, parts, filterSize() / filters, filters, {result, filters});
  }

private:
  int64_t blocks() const {
    return divideUp(channels, blockChannels) * divideUp(filters, blockFilters);
  }
  int64_t filterSize() const { return kTaps * kTaps * channels * filters; }

  /// The thread's other room follows `sums`.
  void sumProducts(void *const *buffers, Share ownTiles, Share ownChannels, Share ownFilters,
                   float *sums) {
    float *inputs = sums + kPoints * sumStride, *outputs = inputs + kPoints * inputStride;
    Images images(buffers[0], input, zeros.data(), pads[0], pads[1]);
    Images gradients(buffers[1], output, zeros.data());
    TileCursor cursor(output, ownTiles.begin);
    for (int64_t block = 0, count = divideUp(ownTiles.size(), kBlockTiles); block < count;
         ++block) {
      Share own(block, count, ownTiles.size());
      int64_t depth = own.size(), end = ownTiles.begin + own.end;
      for (int64_t tile = 0; tile < depth; ++tile, cursor.advance()) {
        Pixels<kInputs> window;
        Pixels<kOutputs> gradient;
        images.find(cursor, window);
        gradients.find(cursor, gradient);
        transformTile<FromInput>(window, ownChannels.begin, ownChannels.size(),
                                 inputs + tile * blockChannels, inputStride);
        transformTile<FromOutput>(gradient, ownFilters.begin, ownFilters.size(),
                                  outputs + tile * blockFilters, outputStride);
      }
      Lookahead lookahead;
      int64_t fetches = kPoints * Lookahead::fetchesIn(ownChannels.size(), ownFilters.size());
      TileCursor last(output, end - 1), next(output, std::min(end + depth, tiles) - 1);
      lookahead.aim(0,
                    images.linesAfter<kInputs>(last, next, ownChannels.begin, ownChannels.size()),
                    fetches);
      lookahead.aim(1,
                    gradients.linesAfter<kOutputs>(last, next, ownFilters.begin, ownFilters.size()),
                    fetches);
      for (int64_t point = 0; point < kPoints; ++point)
        multiplyBlock(ownChannels.size(), ownFilters.size(), depth,
                      Panels::of({inputs + point * inputStride, 1, blockChannels}),
                      Strips::of(outputs + point * outputStride, blockFilters),
                      {sums + point * sumStride, blockFilters, block > 0}, lookahead);
    }
  }

  void transformBack(const float *sums, Share ownChannels, Share ownFilters, float *filter) const {
    int64_t stride = sumStride, tapStride = channels * filters;
    for (int64_t row = 0; row < ownChannels.size(); ++row) {
      for (int64_t column = 0; column < ownFilters.size(); column += kLanes) {
        const float *from = sums + row * blockFilters + column;
        float *to = filter + (ownChannels.begin + row) * filters + ownFilters.begin + column;
        transform<ToFilter>([&](int point) { return load(from + point * stride); },
                            [&](int tap, Floats value) { store(to + tap * tapStride, value); });
      }
    }
  }

  abi::Shape input, output, pads;
  int64_t channels, filters, tiles;
  std::vector<float> zeros;
  BalancedTasks tasks;
  int64_t blockChannels, blockFilters, threads = teamSize(), parts;
  int64_t inputStride, outputStride, sumStride, threadRoom; ///< In floats.
};

} // namespace

std::unique_ptr<Plan> planWinogradFilterGradient(const abi::LibraryCall &call) {
  return std::make_unique<FilterGradientPlan>(call);
}

MLC_SIMD_END
