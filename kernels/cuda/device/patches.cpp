#include "kernels/cuda/device/patches.h"

#include "kernels/cuda/device/vectors.h"

namespace mlc::cuda {
namespace {

template <typename Lanes>
void gather(const Patches &patches, const float *images, float *matrix, uint32_t thread) {
  constexpr int32_t kLanes = sizeof(Lanes) / sizeof(float);
  const Patches::Axis &down = patches.down, &across = patches.across;
  uint32_t rest = thread;
  int32_t channel = takeDigit(rest, patches.channels / kLanes) * kLanes;
  int32_t x = takeDigit(rest, across.taps) * across.dilation - across.padding;
  int32_t y = takeDigit(rest, down.taps) * down.dilation - down.padding;
  x += takeDigit(rest, across.windows) * across.stride;
  y += takeDigit(rest, down.windows) * down.stride;

  Lanes value = {};
  if (x >= 0 && x < across.length && y >= 0 && y < down.length) {
    int64_t place = (int64_t{rest} * down.length + y) * across.length + x;
    value = *reinterpret_cast<const Lanes *>(images + place * patches.channels + channel);
  }
  reinterpret_cast<Lanes *>(matrix)[thread] = value;
}

} // namespace

/// `images` is [images, down, across, channels].
extern "C" __gpu_kernel void gatherPatches(Patches patches, const float *images, float *matrix,
                                           int64_t threads) {
  int64_t thread = threadInGrid();
  if (thread >= threads)
    return;
  if (patches.lanes() == 4)
    gather<Float4>(patches, images, matrix, thread);
  else
    gather<float>(patches, images, matrix, thread);
}

/// A thread for each of the `count` elements of `total`. `sums` is [parts, count].
extern "C" __gpu_kernel void sumParts(const float *sums, int32_t parts, float *total, int64_t count,
                                      int32_t addsToTotal) {
  int64_t index = threadInGrid();
  if (index >= count)
    return;
  float sum = 0;
#pragma unroll 16
  for (int32_t part = 0; part < parts; ++part)
    sum += sums[part * count + index];
  total[index] = addsToTotal ? total[index] + sum : sum;
}

} // namespace mlc::cuda
